package routing

import "testing"

// Grafana's writes are stopped after the timing, and before the mark that follows it.
func TestAHalfWrittenTimingStaysOurs(t *testing.T) {
	year := func(cluster, y string) Claim {
		return claim(cluster, "t", WantTiming(Timing{Name: "t", Intervals: []Interval{{Years: []string{y}}}}))
	}
	half := func(s *server, c Claim) {
		for range 2 {
			if change := Read(s.Config).Apply(c).Document.Change(); len(change.PutTimings) == 0 {
				s.write(change)
			} else {
				s.write(Change{PutTimings: change.PutTimings})
				return
			}
		}
	}
	for name, story := range map[string]func(*server){
		"edited between the mark and the timing": func(s *server) {
			s.step(year("eu", "2030"))
			half(s, year("eu", "2031"))
		},
		"edited between the timing and the last mark": func(s *server) {
			half(s, year("eu", "2030"))
			half(s, year("eu", "2031"))
		},
		"left to another cluster's version": func(s *server) {
			s.step(year("us", "2031"))
			s.step(year("eu", "2030"))
			s.write(Change{PutTimings: []Timing{*year("eu", "2030").Wants[0].Content.Body.Timing}})
		},
	} {
		s := handMade(t, Grafana)
		before := len(s.Timings)
		story(s)
		s.ensure(claim("eu", "t"))
		s.ensure(claim("us", "t"))
		if len(s.Timings) != before {
			t.Errorf("%s: the timing outlives its holders", name)
		}
	}
}
