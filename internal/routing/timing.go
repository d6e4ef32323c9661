package routing

import (
	"encoding/json"
	"reflect"
	_ "time/tzdata" // The provider's image has no time zones of its own.

	"github.com/prometheus/alertmanager/timeinterval"
)

func recode[To, From any](from From) (To, error) {
	var to To
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, &to)
	}
	return to, err
}

func (i Interval) parse() (timeinterval.TimeInterval, error) {
	return recode[timeinterval.TimeInterval](i)
}

// tidy gives the timing as Alertmanager prints it, which is how Grafana returns
// it. An interval that does not parse stays as it is.
func (t Timing) tidy() Timing {
	out := Timing{Name: t.Name, Intervals: make([]Interval, len(t.Intervals))}
	for i, in := range t.Intervals {
		out.Intervals[i] = in
		if parsed, err := in.parse(); err == nil {
			if printed, err := recode[Interval](parsed); err == nil {
				out.Intervals[i] = printed
			}
		}
	}
	return out
}

// Equal reports whether two timings say the same.
func (t Timing) Equal(o Timing) bool { return reflect.DeepEqual(t.tidy(), o.tidy()) }
