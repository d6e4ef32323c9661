package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// moment reads a time on the calendar, or a duration before now.
func moment(flag, text string, now time.Time) (time.Time, error) {
	if ago, err := model.ParseDuration(strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-")); err == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05",
		"2006-01-02T15:04", time.DateOnly,
	} {
		if t, err := time.Parse(layout, text); err == nil && t.After(now) {
			return now, fmt.Errorf("--%s is in the future; a time without a zone is read as UTC", flag)
		} else if err == nil {
			return t, nil
		}
	}
	return now, fmt.Errorf("--%s is %q; give a time such as 2026-03-01T14:30Z, or how long ago, such as 2h", flag, text)
}
