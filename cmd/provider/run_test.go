package main

import (
	"testing"
	"time"
)

// With controller-runtime's defaults of 15 and 10 seconds, the provider exits
// with "leader election lost" when the API server is busy.
func TestTheLeaderOutlastsASlowAPIServer(t *testing.T) {
	o := managerOptions(flags{leaderElection: true}, nil)
	if !o.LeaderElection || o.LeaseDuration == nil || o.RenewDeadline == nil {
		t.Fatalf("leader election is off, or has the default times: %+v", o)
	}
	if *o.LeaseDuration != 60*time.Second || *o.RenewDeadline != 50*time.Second {
		t.Errorf("the Lease lasts %s and is renewed within %s, want 60 s and 50 s", o.LeaseDuration, o.RenewDeadline)
	}
}
