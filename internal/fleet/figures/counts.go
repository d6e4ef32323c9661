package figures

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// Counts are one copy's events, span by span.
type Counts struct {
	// Spans are those that were asked for, cut further where maintenance begins or ends.
	Spans []Counted
	// Maintenance is what overlaps them.
	Maintenance []Maintenance
	// Err is why some of it could not be read.
	Err error
}

// Counted is what happened in one span.
type Counted struct {
	Span
	// Groups is by GroupName. Without groupBy, it has one entry, or none if there is no data.
	Groups map[string]Count
	// Covered is the time that has data.
	Covered time.Duration
	// Excused is set during maintenance.
	Excused bool
	// Raw is set if it was counted in raw series, since the SLO's rules did not run all the time.
	Raw bool
}

// A Count is a number of events, and how many of them failed.
type Count struct{ Events, Errors float64 }

// Plus adds another count.
func (c Count) Plus(o Count) Count { return Count{c.Events + o.Events, c.Errors + o.Errors} }

// Total adds up the groups.
func (c Counted) Total() (total Count) {
	for _, g := range c.Groups {
		total = total.Plus(g)
	}
	return total
}

// A tally is what one source, recorded or raw, says of one span.
type tally struct {
	events, errors map[string]float64
	// present is the time with a rate, and absent the part of it without raw series.
	present, absent time.Duration
}

func add(to *map[string]float64, group string, v float64) {
	if *to == nil {
		*to = map[string]float64{}
	}
	(*to)[group] += v
}

// A counting is the work on one copy.
type counting struct {
	SLO
	*Counts
	history slo.History
	// hasHistory is false if the copy has no stored rules to make one from.
	hasHistory    bool
	recorded, raw []tally
	// recordedAt has, for each span, the time in which the rates show its events.
	recordedAt []Span
}

// CountEvents counts the SLOs' events in consecutive spans of whole minutes, none longer than
// a day. It adds up the recorded rates, and reads raw series for each span in which those
// have a gap. The SLOs must have been read with Options.Rules.
func CountEvents(ctx context.Context, slos []SLO, spans []Span, progress func(string)) []Counts {
	out, work := make([]Counts, len(slos)), make([]*counting, len(slos))
	whole, now := Span{spans[0].From, spans[len(spans)-1].To}, time.Now()
	readMaintenance(ctx, slos, out, whole, progress)
	for i, s := range slos {
		out[i].Spans = cut(spans, out[i].Maintenance)
		n := len(out[i].Spans)
		work[i] = &counting{SLO: s, Counts: &out[i], recorded: make([]tally, n), raw: make([]tally, n)}
		if s.Rules != nil {
			history, err := s.Rules.History()
			work[i].history, work[i].hasHistory = history, err == nil
		}
		work[i].recordedAt = recordedSpans(out[i].Spans, work[i].history.Slice, now)
	}

	// Copies with the same maintenance and slices have the same spans, and can share their queries.
	var sets [][]int
	for _, indexes := range byBackend(slos) {
		alike := map[string][]int{}
		for _, i := range indexes {
			times := fmt.Sprint(excused(out[i].Spans), work[i].history.Slice)
			alike[times] = append(alike[times], i)
		}
		for _, set := range alike {
			sets = append(sets, set)
		}
	}
	recorded := batch{what: "the recorded rates", progress: progress}
	for _, set := range sets {
		askRecorded(&recorded, slos, work, set)
	}
	recorded.run(ctx)
	readRaw(ctx, work, sets, whole, progress)
	for _, c := range work {
		c.choose()
	}
	return out
}

func (c *counting) fail(err error) { c.Err = cmp.Or(c.Err, err) }

// group names the groupBy value of a series.
func (c *counting) group(m model.Metric) string {
	set := plain(model.LabelSet(m))
	for name := range set {
		identifies := name == rules.SLOLabel || name == c.source.label && c.Cluster != ""
		if identifies || c.hasHistory && !slices.Contains(c.history.By, name) {
			delete(set, name)
		}
	}
	return GroupName(set)
}

func seconds(v float64) time.Duration { return time.Duration(v * float64(time.Second)) }

// gaps reports for each span whether the recorded rates lack some of it.
func (c *counting) gaps() []bool {
	out := make([]bool, len(c.Spans))
	for i, s := range c.recordedAt {
		out[i] = c.recorded[i].present < s.Length()
	}
	return out
}

// choose takes each span from the source that knows more of it.
func (c *counting) choose() {
	for i := range c.Spans {
		s, t := &c.Spans[i], c.recorded[i]
		if s.Covered = s.Length(); c.recordedAt[i].Length() > 0 {
			share := float64(max(t.present-t.absent, 0)) / float64(c.recordedAt[i].Length())
			s.Covered = seconds(min(share, 1) * s.Length().Seconds())
		}
		raw := c.raw[i]
		known := len(raw.errors) > 0 || len(raw.events) > 0 && c.history.ErrorsOptional
		// The raw series' coverage is only sampled, so it may seem a little less.
		if s.Raw = known && raw.present >= s.Covered-s.Length()/20; s.Raw {
			t, s.Covered = raw, min(max(raw.present, s.Covered), s.Length())
		}
		s.Groups = map[string]Count{}
		for group, events := range t.events {
			if errors, ok := t.errors[group]; ok || s.Raw && c.history.ErrorsOptional {
				s.Groups[group] = Count{events, errors}
			}
		}
	}
}
