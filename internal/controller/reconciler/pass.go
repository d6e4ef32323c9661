package reconciler

import (
	"context"
	"errors"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/controller/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A Pass is what one reconcile of one object has to work with.
type Pass struct {
	Shared
	Kube client.Client
	Conn connect.Connection
	// Links are not resolved for a deleted object.
	Links   desired.Links
	LinkErr error
	// Wake has the object reconciled again. It may outlive the pass.
	Wake func()

	wakeAfter func(time.Duration)
	memory    *memory
}

// A memory is what is kept for one object. Only its own reconcile touches it.
type memory struct {
	// gone has the time at which each document was first read without the object.
	//
	// Another cluster's write can be based on a read that still had us, and bring
	// us back. A document therefore counts as left only after a second read without
	// us, later than any such write can land.
	gone map[string]time.Time
	// creating is set if the backend had nothing of the object when last observed.
	creating bool
}

func (s *syncer[T]) memoryOf(uid types.UID) *memory {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memories[uid] == nil {
		s.memories[uid] = &memory{gone: map[string]time.Time{}}
	}
	return s.memories[uid]
}

func (s *syncer[T]) newPass(o T) Pass {
	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(o)}
	return Pass{
		Shared: s.Shared, Kube: s.kube, memory: s.memoryOf(o.GetUID()),
		Wake:      func() { s.queue.Add(request) },
		wakeAfter: func(d time.Duration) { s.queue.AddAfter(request, d) },
	}
}

// Present notes that a document has the object, or should.
func (p Pass) Present(document string) { delete(p.memory.gone, document) }

// Left notes that a document was just read without the object, and arranges the
// second read.
func (p Pass) Left(document string) {
	if _, seen := p.memory.gone[document]; !seen {
		p.memory.gone[document] = time.Now()
	}
	p.wakeAfter(time.Until(p.memory.gone[document].Add(p.Pool.Timing().Settle())))
}

// Absent is Left for a read that began at a known time. It reports whether that
// was the second read, and the object has left for good.
func (p Pass) Absent(document string, began time.Time) bool {
	if since, seen := p.memory.gone[document]; seen && began.Sub(since) >= p.Pool.Timing().Settle() {
		delete(p.memory.gone, document)
		return true
	}
	p.Left(document)
	return false
}

// Twins gives a claim's Local: the other objects of this one's name here.
func (p Pass) Twins(ctx context.Context, o desired.Object) ([]string, error) {
	found, err := p.Catalog.Find(ctx, desired.Query{Kind: o.KindName(), Namespace: o.GetNamespace(), ExternalName: desired.ExternalName(o)})
	var local []string
	for _, twin := range found {
		if twin.GetUID() != o.GetUID() {
			local = append(local, ownership.Hash(string(twin.GetUID())))
		}
	}
	return local, err
}

// Report sets Ready and UpToDate, with an event if a rival has come in the way.
func (p Pass) Report(o desired.Object, ready, upToDate xpv2.Condition) {
	conflict, blocked := map[xpv2.ConditionReason]string{v1alpha1.ReasonWaiting: metrics.Waiting, v1alpha1.ReasonConflict: metrics.ClusterName}[ready.Reason]
	if blocked && ready.Reason != o.GetCondition(xpv2.TypeReady).Reason {
		metrics.Conflicts.WithLabelValues(conflict).Inc()
		p.Recorder.Event(o, event.Warning(event.Reason(ready.Reason), errors.New(ready.Message)))
	}
	Set(o, ready, upToDate)
}

// Asked reports whether a user has asked for this reconcile, which must then
// read the backend and not a watcher's copy.
func Asked(o desired.Object) bool {
	token, asked := meta.GetReconcileRequest(o)
	return asked && token != o.GetLastHandledReconcileAt()
}

// Observation gives Observe's answer, and whether a write will follow it.
func (p Pass) Observation(o desired.Object, absent, upToDate bool) (obs managed.ExternalObservation, writes bool) {
	// Crossplane's Create guards against leaking what it makes, which a mark does
	// already. It costs three more writes to Kubernetes and drops our conditions,
	// so a first write goes through Update unless the policies leave no other way.
	mayCreate, mayUpdate := desired.Allows(o, xpv2.ManagementActionCreate), desired.Allows(o, xpv2.ManagementActionUpdate)
	exists := !absent || mayCreate && mayUpdate
	p.memory.creating = absent
	return managed.ExternalObservation{ResourceExists: exists, ResourceUpToDate: upToDate}, !exists && mayCreate || exists && !upToDate && mayUpdate
}
