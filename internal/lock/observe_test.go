package lock

import (
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/kubernetes/typed/coordination/v1/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestADeadHolderOfTwoLeasesIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 15 * time.Second
		hub := &fake.FakeCoordinationV1{Fake: &clienttesting.Fake{}}
		hub.AddReactor("*", "*", clienttesting.ObjectReaction(
			clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())))
		l := &Lease{leases: hub.Leases("locks"), ttl: seconds(ttl), seen: map[string]observedVersion{}}
		for _, name := range []string{"first", "second"} {
			lease := &coordinationv1.Lease{}
			lease.Name, lease.ResourceVersion = leasePrefix+name, "1"
			if _, err := l.leases.Create(t.Context(), lease, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
		}

		start := time.Now()
		go l.Observe(t.Context(), "second")
		for _, name := range []string{"first", "second"} {
			if _, err := l.Lock(t.Context(), name); err != nil {
				t.Fatal(err)
			}
		}
		if waited := time.Since(start); waited < ttl || waited > ttl+time.Second {
			t.Errorf("waited %s for two Leases of %s", waited, ttl)
		}
	})
}
