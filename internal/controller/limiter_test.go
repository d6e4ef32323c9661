package controller

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestAHangingBackendTakesOnlyItsOwnPlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, answer := make(chan string, 10), make(chan struct{})
		inner := reconcile.Func(func(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
			if started <- req.Name; req.Namespace == "hangs" {
				<-answer
			}
			return reconcile.Result{}, nil
		})
		var b *backendLimiter
		run := func(req reconcile.Request) { go b.Reconcile(t.Context(), req) } //nolint:errcheck // inner cannot fail.
		b = newBackendLimiter(inner, 2, func(_ context.Context, req reconcile.Request) string {
			return req.Namespace
		}, run)
		have := func(want ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for len(started) > 0 {
				got = append(got, <-started)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("started (-want +got):\n%s", diff)
			}
		}
		for _, name := range []string{"hangs/a", "hangs/b", "hangs/c", "hangs/c", "hangs/d", "works/e"} {
			run(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: name[:5], Name: name[6:]}})
			synctest.Wait()
		}
		have("a", "b", "e")
		answer <- struct{}{}
		have("c")
		close(answer)
		have("d")
		if len(b.backends)+len(b.reserved) > 0 {
			t.Errorf("places are still taken: %v, %v", b.backends, b.reserved)
		}
	})
}
