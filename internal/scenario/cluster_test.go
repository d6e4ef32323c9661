package scenario

import (
	"errors"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// A testCluster is one cluster, as one test uses it. An object stands for its name:
// create sends a copy, so that one value serves both clusters, and every other
// method first replaces the value with what this cluster has.
type testCluster struct {
	*inmemory.Cluster
	*env
}

func (s *testCluster) create(objects ...client.Object) {
	s.t.Helper()
	for _, o := range objects {
		c, _ := o.DeepCopyObject().(client.Object)
		s.must(s.Client.Create(s.t.Context(), c))
	}
}

func (s *testCluster) read(o client.Object) error {
	return s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(o), o)
}

// edit applies change, which modifies o, to the cluster's object.
func (s *testCluster) edit(o client.Object, change func()) {
	s.t.Helper()
	s.wait(0)
	s.must(s.read(o))
	change()
	s.must(s.Client.Update(s.t.Context(), o))
}

// await waits until a check passes on the cluster's object.
func (s *testCluster) await(o client.Object, check func() error) {
	s.t.Helper()
	s.eventually(func() error {
		err := s.read(o)
		if err == nil {
			err = check()
		}
		if err != nil {
			return fmt.Errorf("%s: %T %s: %w", s.Name, o, o.GetName(), err)
		}
		return nil
	})
}

// shows waits for a condition of the object's current generation, whose message
// has all of the words.
func (s *testCluster) shows(
	o resource.Managed, t xpv2.ConditionType, status corev1.ConditionStatus, reason xpv2.ConditionReason,
	words ...string,
) {
	s.t.Helper()
	s.await(o, func() error {
		c := o.GetCondition(t)
		if c.Status != status || c.Reason != reason || c.ObservedGeneration != o.GetGeneration() {
			return fmt.Errorf("want %s %s %s at generation %d, have %s %s at %d: %s (Synced: %s)",
				t, status, reason, o.GetGeneration(), c.Status, c.Reason, c.ObservedGeneration, c.Message,
				o.GetCondition(xpv2.TypeSynced).Message)
		}
		return contains(c.Message, words...)
	})
}

// ready waits until the objects are Ready, and their own version is live.
func (s *testCluster) ready(objects ...resource.Managed) {
	s.t.Helper()
	for _, o := range objects {
		s.shows(o, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
		s.shows(o, xpv2.TypeUpToDate, corev1.ConditionTrue, xpv2.ObserveMatched().Reason)
	}
}

// unready waits until Ready is false for a reason.
func (s *testCluster) unready(o resource.Managed, reason xpv2.ConditionReason, words ...string) {
	s.t.Helper()
	s.shows(o, xpv2.TypeReady, corev1.ConditionFalse, reason, words...)
}

// install creates the objects and waits until they are ready.
func (s *testCluster) install(objects ...resource.Managed) {
	s.t.Helper()
	for _, o := range objects {
		s.create(o)
	}
	s.ready(objects...)
}

// delete asks for deletions, and does not wait for them.
func (s *testCluster) delete(objects ...client.Object) {
	s.t.Helper()
	for _, o := range objects {
		s.must(s.Client.Delete(s.t.Context(), o))
	}
}

func (s *testCluster) gone(objects ...client.Object) {
	s.t.Helper()
	for _, o := range objects {
		s.eventually(func() error {
			err := s.read(o)
			if kerrors.IsNotFound(err) {
				return nil
			}
			if m, ok := o.(resource.Managed); ok && err == nil {
				return fmt.Errorf("%s: %T %s is still there: %s", s.Name, o, o.GetName(),
					m.GetCondition(xpv2.TypeSynced).Message)
			}
			return errors.Join(fmt.Errorf("%s: %T %s is still there", s.Name, o, o.GetName()), err)
		})
	}
}

// remove deletes the objects and waits until they have gone.
func (s *testCluster) remove(objects ...client.Object) {
	s.t.Helper()
	s.delete(objects...)
	s.gone(objects...)
}

// events gives the reason and text of every event in the test's namespace.
func (s *testCluster) events() string {
	var text strings.Builder
	for _, e := range s.Events() {
		fmt.Fprintf(&text, "%s %s: %s\n", e.Object.Name, e.Reason, e.Message)
	}
	return text.String()
}

// objects lists the cluster's managed resources.
func (s *testCluster) objects() []desired.Object {
	s.t.Helper()
	all, err := s.Connect(connect.ClusterOptions{}).Objects(s.t.Context(), "")
	s.must(err)
	return all
}
