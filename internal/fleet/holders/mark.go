package holders

import "github.com/provider-slo/provider-slo/internal/ownership"

// Of lists the holders and the waiters of one mark, with their states.
func Of(m ownership.Mark) []Holder {
	var out []Holder
	for i, h := range m.Everyone() {
		entry := HolderOf(h)
		switch {
		case i >= len(m.Holders):
			entry.State = Waiting
		case m.Holders[i].Digest == m.Live:
			entry.State = Live
		default:
			entry.State = Behind
		}
		out = append(out, entry)
	}
	return out
}
