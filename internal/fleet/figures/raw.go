package figures

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// This file counts events in raw series, where the SLO's rules did not record them.

// rawReach is the most time that one query for raw series covers. With its ranges, that stays
// under the 32 days that many stores allow.
const rawReach = 28 * day

// usualScrape stands in if the time between scrapes cannot be seen.
const usualScrape = time.Minute

// A block is copies whose stored rules are the same, so one query serves them all.
type block struct {
	copies []*counting
	runs   []run
	scrape time.Duration
}

func blocksWithGaps(work []*counting, sets [][]int) []*block {
	var out []*block
	for _, set := range sets {
		blocks, gaps := map[string]*block{}, map[*block][]bool{}
		for _, i := range set {
			c := work[i]
			if !c.hasHistory || c.Err != nil {
				continue
			}
			id := fmt.Sprint(c.Name, c.history)
			if !slices.Contains(c.history.By, c.source.label) {
				id += c.Cluster
			}
			if blocks[id] == nil {
				blocks[id] = &block{}
				gaps[blocks[id]] = make([]bool, len(c.Spans))
			}
			b := blocks[id]
			b.copies = append(b.copies, c)
			for span, gap := range c.gaps() {
				gaps[b][span] = gaps[b][span] || gap
			}
		}
		for _, b := range blocks {
			// Rates that are evaluated for each minute are as late as the recorded ones.
			first := b.copies[0]
			spans := slices.Clone(first.recordedAt)
			for i, s := range first.Spans {
				if first.history.Widens {
					spans[i] = s.Span
				}
			}
			if b.runs = runsOf(spans, rawReach, func(i int) bool { return gaps[b][i] }); len(b.runs) > 0 {
				out = append(out, b)
			}
		}
	}
	return out
}

func readRaw(ctx context.Context, work []*counting, sets [][]int, whole Span, progress func(string)) {
	blocks := blocksWithGaps(work, sets)
	scrapes := batch{what: "how often the services are scraped", progress: progress}
	for _, b := range blocks {
		b.askScrape(&scrapes)
	}
	scrapes.run(ctx)
	counts := batch{what: "the raw history", progress: progress}
	for _, b := range blocks {
		for _, r := range b.runs {
			b.askCounts(&counts, r, whole)
		}
	}
	counts.run(ctx)
}

func (b *block) fail(err error) {
	for _, c := range b.copies {
		c.fail(fmt.Errorf("cannot read the raw history of %s: %w", c.Name, err))
	}
}

// askScrape looks at the end of each run, since the series may exist in only some of them.
func (b *block) askScrape(into *batch) {
	first := b.copies[0]
	expr := first.history.ScrapeQuery()
	for i, r := range b.runs {
		if expr == "" || i > 0 && i < len(b.runs)-2 {
			continue
		}
		end := run{count: 1, end: r.end.Add(time.Duration(r.count-1) * r.length), length: time.Minute}
		into.add(query{backend: first.source, expr: expr, run: end, fail: b.fail,
			take: func(_ model.Metric, each func(func(int, float64))) {
				each(func(_ int, v float64) {
					if scrape := min(seconds(v).Round(time.Second), rateWindow); b.scrape == 0 || scrape < b.scrape {
						b.scrape = scrape
					}
				})
			}})
	}
}

// samplingStep gives how often to look for data, which is about 2,000 times in the whole period.
func samplingStep(length time.Duration, whole Span) time.Duration {
	for _, step := range []time.Duration{time.Hour, 15 * time.Minute, 5 * time.Minute} {
		if step <= whole.Length()/2000 && length%step == 0 {
			return step
		}
	}
	return time.Minute
}

func (b *block) askCounts(into *batch, r run, whole Span) {
	first := b.copies[0]
	gaps := make([][]bool, len(b.copies))
	for i, c := range b.copies {
		gaps[i] = c.gaps()
	}
	ask := func(expr string, note func(t *tally, group string, v float64)) {
		into.add(query{backend: first.source, expr: expr, run: r, fail: b.fail,
			take: func(m model.Metric, each func(func(int, float64))) {
				cluster, folded := m[model.LabelName(first.source.label)]
				for i, c := range b.copies {
					if folded && c.Cluster != "" && c.Cluster != string(cluster) {
						continue
					}
					group := c.group(m)
					each(func(span int, v float64) {
						if gaps[i][span] {
							note(&c.raw[span], group, v)
						}
					})
				}
			}})
	}
	scrape := b.scrape
	if scrape == 0 {
		scrape = usualScrape
	}
	events, errors := first.history.Counts(r.length, scrape)
	step := samplingStep(r.length, whole)
	ask(events, func(t *tally, group string, v float64) { add(&t.events, group, v) })
	ask(errors, func(t *tally, group string, v float64) { add(&t.errors, group, v) })
	ask(fmt.Sprintf("count_over_time((%s)[%s:%s])", first.history.Events, model.Duration(r.length),
		model.Duration(step)),
		func(t *tally, _ string, v float64) { t.present = max(t.present, seconds(v*step.Seconds())) })
}
