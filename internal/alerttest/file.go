package alerttest

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// longest is the most time that a scenario may cover: the longest window, and a month.
const longest = 400 * 24 * time.Hour

// defaultStart is noon on a Wednesday, when few timings mute anything.
var defaultStart = time.Date(2026, time.January, 7, 12, 0, 0, 0, time.UTC)

// A File is a test file as users write it. docs/test.md explains the fields.
type File struct {
	Manifests []string `yaml:"manifests"`
	Cluster   string   `yaml:"cluster"`
	Namespace string   `yaml:"namespace"`
	Tests     []test   `yaml:"tests"`

	doc input.Doc
}

type test struct {
	Name    string        `yaml:"name"`
	Start   string        `yaml:"start"`
	Traffic []sloTraffic  `yaml:"traffic"`
	Series  []rawSeries   `yaml:"series"`
	Expect  []expectation `yaml:"expect"`
}

type sloTraffic struct {
	SLO    string            `yaml:"slo"`
	Labels map[string]string `yaml:"labels"`
	Phases []phase           `yaml:"phases"`
}

type phase struct {
	For          string   `yaml:"for"`
	Rate         *float64 `yaml:"rate"`
	ErrorPercent float64  `yaml:"errorPercent"`
	Absent       bool     `yaml:"absent"`
}

type rawSeries struct {
	Series   string `yaml:"series"`
	Values   string `yaml:"values"`
	Interval string `yaml:"interval"`
}

type expectation struct {
	Receiver        string            `yaml:"receiver"`
	Alert           string            `yaml:"alert"`
	SLO             string            `yaml:"slo"`
	Labels          map[string]string `yaml:"labels"`
	After           string            `yaml:"after"`
	By              string            `yaml:"by"`
	Never           bool              `yaml:"never"`
	BudgetRemaining *bounds           `yaml:"budgetRemaining"`
}

type bounds struct {
	Min *float64 `yaml:"min"`
	Max *float64 `yaml:"max"`
}

// ReadFile decodes a test file. The paths in its Manifests are then relative to the
// working directory.
func ReadFile(d input.Doc) (File, input.Problems) {
	var f File
	c := checker{doc: d, problems: d.Decode("", &f, input.Error)}
	if c.problems.Failed() {
		return f, c.problems
	}
	if len(f.Manifests) == 0 {
		c.refuse("manifests", "is missing; list the files and folders that have the SLOs and routes")
	}
	if len(f.Tests) == 0 {
		c.refuse("tests", "is missing; add one")
	}
	for i, path := range f.Manifests {
		switch {
		case path == "":
			c.refuse(input.Index("manifests", i), "is empty; give a file or a folder")
		case path != "-" && !filepath.IsAbs(path):
			f.Manifests[i] = filepath.Join(filepath.Dir(d.File), path)
		}
	}
	f.doc = d
	return f, c.problems
}

// A checker collects the problems of one test file.
type checker struct {
	doc      input.Doc
	problems input.Problems
}

func (c *checker) refuse(field, format string, args ...any) {
	c.problems = append(c.problems, c.doc.Problem(input.Error, field, format, args...))
}

// duration reads a field that may be empty, and gives otherwise in that case.
func (c *checker) duration(field, text string, otherwise time.Duration) time.Duration {
	if text == "" {
		return otherwise
	}
	d, err := model.ParseDuration(text)
	if err != nil {
		c.refuse(field, "is %.40q; write a duration as in 30s, 5m, 1h30m or 30d", text)
	} else if time.Duration(d) > longest {
		c.refuse(field, "is over the limit of %s for a scenario; shorten it", since(longest))
		return otherwise
	}
	return time.Duration(d)
}

func (c *checker) start(field, text string) time.Time {
	if text == "" {
		return defaultStart
	}
	t, err := ParseStart(text)
	if err != nil {
		c.refuse(field, "%v", err)
	}
	return t
}

// ParseStart reads the time at which a scenario begins.
func ParseStart(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", time.DateOnly} {
		t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if err == nil && t.Year() >= 2000 && t.Year() < 2100 {
			return t.Truncate(time.Millisecond), nil
		}
	}
	return defaultStart, fmt.Errorf(
		"is %.40q; give a time of this century with its zone, such as 2026-03-07T14:00:00Z", text)
}

// since prints a time since the start as users write it.
func since(d time.Duration) string { return model.Duration(d).String() }
