package grafana

import (
	"maps"
	"net/http"
	"slices"

	"github.com/prometheus/alertmanager/timeinterval"
)

type muteTiming struct {
	Name string `json:"name"`
	// Intervals come back with weekdays in lower case, and months as numbers.
	Intervals  []timeinterval.TimeInterval `json:"time_intervals"`
	Version    string                      `json:"version"`
	Provenance string                      `json:"provenance,omitempty"`
}

func (s *Server) serveMuteTimings() {
	const path = provisioning + "/mute-timings"
	s.handle("GET "+path, func(o *Org, _ *http.Request) reply {
		timings := o.config.Load().timings
		list := []muteTiming{}
		for _, name := range slices.Sorted(maps.Keys(timings)) {
			list = append(list, timings[name])
		}
		return asJSON(http.StatusOK, list)
	})
	s.handle("GET "+path+"/{name}", func(o *Org, r *http.Request) reply {
		if t, ok := o.config.Load().timings[r.PathValue("name")]; ok {
			return asJSON(http.StatusOK, t)
		}
		return timingNotFound()
	})
	s.handle("POST "+path, (*Org).postTiming)
	s.handle("PUT "+path+"/{name}", (*Org).putTiming)
	s.handle("DELETE "+path+"/{name}", (*Org).deleteTiming)
}

func timingNotFound() reply {
	return errorWithID(http.StatusNotFound, "time-intervals.notFound", "Time interval not found")
}

func (c *config) setTiming(status int, t muteTiming, r *http.Request) reply {
	t.Version, t.Provenance = version(t.Intervals), provenanceOf(r)
	if removesProvenance(c.timings[t.Name].Provenance, t.Provenance) {
		return invalidProvenance()
	}
	c.timings[t.Name] = t
	return asJSON(status, t)
}

func (o *Org) postTiming(r *http.Request) reply {
	in, ok := decode[muteTiming](r)
	if !ok {
		return undecodable()
	}
	if in.Name == "" {
		return errorWithID(http.StatusBadRequest, "time-intervals.invalidFormat",
			"Invalid format of the submitted time interval: missing name")
	}
	return o.update(func(c *config) reply {
		if _, taken := c.timings[in.Name]; taken {
			return errorWithID(http.StatusBadRequest, "time-intervals.nameExists",
				"Time interval with this name already exists")
		}
		return c.setTiming(http.StatusCreated, in, r)
	})
}

func (o *Org) putTiming(r *http.Request) reply {
	in, ok := decode[muteTiming](r)
	if !ok {
		return undecodable()
	}
	in.Name = r.PathValue("name")
	return o.update(func(c *config) reply {
		switch stored, ok := c.timings[in.Name]; {
		case !ok:
			return timingNotFound()
		case stale(in.Version, stored.Version):
			return conflict(in.Version, stored.Version)
		}
		return c.setTiming(http.StatusAccepted, in, r)
	})
}

func (o *Org) deleteTiming(r *http.Request) reply {
	name, given := r.PathValue("name"), r.URL.Query().Get("version")
	uses := func(r route) bool {
		return slices.Contains(r.MuteTimeIntervals, name) || slices.Contains(r.ActiveTimeIntervals, name)
	}
	return o.update(func(c *config) reply {
		switch stored, ok := c.timings[name]; {
		case ok && stale(given, stored.Version):
			return conflict(given, stored.Version)
		case removesProvenance(stored.Provenance, provenanceOf(r)):
			return invalidProvenance()
		case c.anyRoute(uses):
			return errorWithID(http.StatusConflict, "time-intervals.used",
				"Time interval is used by one or many notification policies")
		}
		delete(c.timings, name)
		return reply{status: http.StatusNoContent}
	})
}
