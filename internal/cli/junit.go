package cli

import (
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
)

// formatJUnit is the report that CI systems show.
const formatJUnit format = "junit"

type junitReport struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

// A junitSuite is the tests of one file.
type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	File    string        `xml:"classname,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func writeJUnit(w io.Writer, cases []junitCase) error {
	var report junitReport
	for _, c := range cases {
		i := slices.IndexFunc(report.Suites, func(s junitSuite) bool { return s.Name == c.File })
		if i < 0 {
			i, report.Suites = len(report.Suites), append(report.Suites, junitSuite{Name: c.File})
		}
		// Whole milliseconds are never printed with an exponent, which some readers refuse.
		c.Seconds = math.Round(c.Seconds*1000) / 1000
		suite := &report.Suites[i]
		if suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, c); c.Failure != nil {
			suite.Failures++
		}
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
