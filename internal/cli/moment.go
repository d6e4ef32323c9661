package cli

import (
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

// moment reads a time on the calendar, or a duration before now.
func moment(flag, text string, now time.Time) (time.Time, error) {
	return figures.Moment(flag, text, now, time.UTC)
}
