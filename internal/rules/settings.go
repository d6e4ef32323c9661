package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// Settings apply to a whole group, such as its interval. Each share records the settings
// that its object asks for, called its opinion. A setting that is unset asks for nothing.
type Settings struct {
	Interval      model.Duration  `yaml:"interval,omitempty"`
	Limit         int             `yaml:"limit,omitempty"`
	QueryOffset   *model.Duration `yaml:"query_offset,omitempty"`
	SourceTenants []string        `yaml:"source_tenants,omitempty"`
}

// A setting reads and writes one field of Settings as text; "" is unset. The
// names are both the API's field names and part of the mark format.
type setting struct {
	name string
	get  func(Settings) string
	set  func(*Settings, string) error
}

var settings = []setting{
	{
		name: "interval",
		get: func(s Settings) string {
			if s.Interval == 0 {
				return ""
			}
			return s.Interval.String()
		},
		set: func(s *Settings, v string) (err error) {
			s.Interval = 0
			if v != "" {
				s.Interval, err = model.ParseDuration(v)
			}
			return err
		},
	},
	{
		name: "limit",
		get: func(s Settings) string {
			if s.Limit == 0 {
				return ""
			}
			return strconv.Itoa(s.Limit)
		},
		set: func(s *Settings, v string) (err error) {
			s.Limit = 0
			if v != "" {
				s.Limit, err = strconv.Atoi(v)
			}
			return err
		},
	},
	{
		name: "queryOffset",
		// Mimir drops a zero offset and Cortex invents one, so zero is unset.
		get: func(s Settings) string {
			if s.QueryOffset == nil || *s.QueryOffset == 0 {
				return ""
			}
			return s.QueryOffset.String()
		},
		set: func(s *Settings, v string) error {
			s.QueryOffset = nil
			if v == "" {
				return nil
			}
			d, err := model.ParseDuration(v)
			s.QueryOffset = &d
			return err
		},
	},
	{
		name: "sourceTenants",
		// A tenant ID cannot contain the separator.
		get: func(s Settings) string { return strings.Join(slices.Sorted(slices.Values(s.SourceTenants)), "|") },
		set: func(s *Settings, v string) error {
			s.SourceTenants = strings.FieldsFunc(v, func(r rune) bool { return r == '|' })
			return nil
		},
	},
}

// A Difference is a setting whose value in the group is not the wanted one.
type Difference struct {
	Setting string
	Want    string
	Got     string
}

func (d Difference) String() string {
	if d.Got == "" {
		return fmt.Sprintf("%s is unset, not %s", d.Setting, d.Want)
	}
	return fmt.Sprintf("%s is %s, not %s", d.Setting, d.Got, d.Want)
}

// Unmet lists the opinions of s that the group's settings do not follow.
func (s Settings) Unmet(group Settings) []Difference { return s.differences(group, false) }

func (s Settings) differences(o Settings, unsetToo bool) []Difference {
	var out []Difference
	for _, f := range settings {
		if want, got := f.get(s), f.get(o); want != got && (unsetToo || want != "") {
			out = append(out, Difference{Setting: f.name, Want: want, Got: got})
		}
	}
	return out
}

// mergeSettings gives a group's settings after a change of its shares' opinions. The
// first opinion wins, so every cluster reaches the same result and nothing
// flips. A value falls back to the ruler's default once no share asks for it.
func mergeSettings(current Settings, before, after []Settings, dropped []string) Settings {
	for _, f := range settings {
		first := func(opinions []Settings) string {
			for _, o := range opinions {
				if v := f.get(o); v != "" {
					return v
				}
			}
			return ""
		}
		want, got := first(after), f.get(current)
		if want != got && (want != "" || first(before) == got) && !slices.Contains(dropped, f.name) {
			_ = f.set(&current, want) // The text came from get, so it parses.
		}
	}
	return current
}

// Without gives the settings with those of these names unset.
func (s Settings) Without(names ...string) Settings {
	for _, f := range settings {
		if slices.Contains(names, f.name) {
			_ = f.set(&s, "") // Unsetting cannot fail.
		}
	}
	return s
}
