package figures

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowReadHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := 0
		r := quickly(func() (int, error) { time.Sleep(3 * time.Second); reads++; return reads, nil })
		expect := func(after time.Duration, want int, wantErr error) {
			t.Helper()
			time.Sleep(after)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if got, _, err := r.get(ctx); got != want || !errors.Is(err, wantErr) {
				t.Errorf("got %d and %v, want %d and %v", got, err, want, wantErr)
			}
		}
		expect(0, 0, errPending)
		// The read has gone on, and a second caller began no other.
		expect(0, 0, errPending)
		expect(2*time.Second, 1, nil)
		// An old result stands in while it is usable, and no longer.
		expect(10*time.Second, 1, nil)
		expect(3*time.Second, 2, nil)
		expect(time.Hour, 0, errPending)
		expect(3*time.Second, 3, nil)
	})
}
