package routing

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// StandInReceiver is the receiver of the root that Assemble adds where the wants have none.
const StandInReceiver = "default"

// Assemble gives the configuration that an empty backend would have with these wants, without
// marks. Of several wants with one key, the first counts. So that the result loads, the root, and
// the receivers and timings that routes name, are added empty if they are missing. lacking names those.
func Assemble(dialect Dialect, wants []Want) (c Config, lacking []string) {
	var owned ownership.Document[Body]
	has := map[ownership.Key]bool{}
	add := func(w Want) (added bool) {
		if added = !has[w.Key]; added {
			has[w.Key] = true
			owned.Shares = append(owned.Shares, Share{Key: w.Key, Content: w.Content})
		}
		return added
	}
	for _, w := range wants {
		add(w)
	}
	if add(WantRoot(Route{Receiver: StandInReceiver})) {
		add(WantReceiver(Receiver{Name: StandInReceiver}))
		lacking = append(lacking, "root")
	}
	for _, s := range owned.Shares {
		if s.Content.Body.Route == nil {
			continue
		}
		s.Content.Body.Route.Walk(func(r Route) {
			if r.Receiver != "" && add(WantReceiver(Receiver{Name: r.Receiver})) {
				lacking = append(lacking, ReceiverName(r.Receiver))
			}
			for _, name := range slices.Concat(r.MuteTimings, r.ActiveTimings) {
				if add(WantTiming(Timing{Name: name})) {
					lacking = append(lacking, TimingName(name))
				}
			}
		})
	}
	// The backend may have further templates than these.
	c = Read(Config{Dialect: dialect, UnseenTemplates: true}).render(owned).config
	c.Root = new(c.Root.Unmarked())
	return c, lacking
}
