package shop

import (
	"testing"
	"time"
)

// The page's tests expect the same states whenever they run.
func TestOnlyOneBudgetIsLowAtAnyTimeOfTheWeek(t *testing.T) {
	monday := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	for now := monday; now.Before(monday.Add(7 * day)); now = now.Add(7 * time.Hour) {
		for _, s := range services() {
			if len(s.Incidents) == 0 {
				continue
			}
			events, errors := s.Past(now, 32*day).Truth(now.Add(-window), now)
			left, spent := 1-errors/events/(1-s.Target/100), s.Name == "payments" && s.Cluster == "us"
			if spent && left > -0.1 || !spent && left < 0.28 {
				t.Errorf("at %s, %s has %.2f of its budget in %s", now, s.Name, left, s.Cluster)
			}
		}
	}
}
