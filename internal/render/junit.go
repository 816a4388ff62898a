package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
	Skipped   *junitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) count(test *junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// JUnit writes a suite per shoot and a case per rule. Findings less severe than failOn become a case's output.
func (p *Printer) JUnit(items []CheckItem, failOn validate.Severity) error {
	var suites junitSuites
	for _, item := range items {
		suite := junitSuite{Name: Escape(item.ID())}
		for _, gap := range item.Unread {
			suite.Cases = append(suite.Cases, junitCase{Name: "read " + string(gap.Input), Error: &junitMessage{Message: Escape(gap.Reason)}})
		}
		if item.Verdict == validate.Unknown && len(item.Unread) == 0 {
			suite.Cases = append(suite.Cases, junitCase{Name: "verdict", Error: &junitMessage{Message: Escape(item.Unknown)}})
		}
		for _, rule := range validate.Rules() {
			if !slices.Contains(item.NotApplicable, rule.Name) {
				suite.Cases = append(suite.Cases, item.junitCase(rule.Name, failOn))
			}
		}
		for i := range suite.Cases {
			suite.Cases[i].ClassName = suite.Name
			suite.count(&suite.Cases[i])
			suites.count(&suite.Cases[i])
		}
		suites.Suites = append(suites.Suites, suite)
	}
	data, err := xml.MarshalIndent(suites, "", "  ")
	if err != nil {
		return err
	}
	p.Raw(slices.Concat([]byte(xml.Header), data, []byte("\n")))
	return nil
}

func (c *CheckItem) junitCase(rule string, failOn validate.Severity) junitCase {
	test := junitCase{Name: rule}
	for _, f := range c.Findings {
		text := Escape(fmt.Sprintf("%s: %s Objects: %s. %s", f.Severity, f.Message, words.List(f.Objects, changesShown), f.Remedy)) + "\n"
		switch {
		case slices.Contains(f.Folded, rule):
			test.Skipped = &junitMessage{Message: "reported under " + f.Rule}
		case f.Rule != rule:
		case f.Severity.AtLeast(failOn):
			test.Failure = cmp.Or(test.Failure, &junitMessage{Message: Escape(f.Message)})
			test.Failure.Text += text
		default:
			test.Output += text
		}
	}
	for _, f := range c.Suppressed {
		if f.Rule == rule || slices.Contains(f.Folded, rule) {
			test.Skipped = &junitMessage{Message: Escape("suppressed: " + f.Message)}
		}
	}
	for _, skip := range c.Skipped {
		if skip.Rule == rule {
			test.Skipped = cmp.Or(test.Skipped, &junitMessage{Message: Escape(skip.Reason)})
		}
	}
	if test.Failure != nil {
		test.Skipped = nil
	}
	return test
}
