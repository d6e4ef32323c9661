package slo

import (
	"maps"
	"slices"

	"github.com/prometheus/common/model"
)

// An Objective is one copy of an SLO whose rules run.
type Objective struct {
	// Target is in per cent.
	Target float64
	// Labels are the slo label, the cluster, the namespace and the SLO's own labels.
	Labels model.LabelSet
}

// Objectives lists the copies that the results of ReadingsQuery are about.
func Objectives(samples model.Vector) []Objective {
	var out []Objective
	for _, s := range samples {
		if s.Metric[readingLabel] == "objective" {
			out = append(out, Objective{Target: percentOf(float64(s.Value)), Labels: ownLabels(s.Metric)})
		}
	}
	return out
}

func ownLabels(m model.Metric) model.LabelSet {
	set := model.LabelSet(m.Clone())
	delete(set, readingLabel)
	delete(set, model.MetricNameLabel)
	return set
}

// A GroupReading is the figures of one groupBy value.
type GroupReading struct {
	Labels model.LabelSet
	Reading
}

// ReadGroups is Read for each groupBy value. The samples are those of one copy. An SLO
// without groupBy has no groups.
func ReadGroups(samples model.Vector, o Objective) []GroupReading {
	var out []GroupReading
	for _, budget := range samples {
		if budget.Metric[readingLabel] != "budget" {
			continue
		}
		// A budget has the labels of the objective, and those of groupBy.
		group := ownLabels(budget.Metric)
		maps.DeleteFunc(group, func(name model.LabelName, _ model.LabelValue) bool { return o.Labels[name] != "" })
		if len(group) == 0 {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(samples), func(s *model.Sample) bool {
			for name, value := range group {
				if other, has := s.Metric[name]; has && other != value {
					return true
				}
			}
			return false
		})
		out = append(out, GroupReading{Labels: group, Reading: Read(own, Cluster{})})
	}
	return out
}
