package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/validate"
)

// JUnit is the format of a report for a pipeline.
const JUnit = "junit"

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

func newJUnitSuite(name string, cases []junitCase) junitSuite {
	suite := junitSuite{Name: Escape(name), Cases: cases}
	for i := range cases {
		cases[i].Name = Escape(cases[i].Name)
		cases[i].ClassName = suite.Name
		suite.count(&cases[i])
	}
	return suite
}

func (p *Printer) writeJUnit(suites ...junitSuite) error {
	document := junitSuites{Suites: suites}
	for _, suite := range suites {
		for i := range suite.Cases {
			document.count(&suite.Cases[i])
		}
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	p.Raw(slices.Concat([]byte(xml.Header), data, []byte("\n")))
	return nil
}

// CheckJUnit writes a suite per shoot and a case per rule. Findings less severe than failOn become a case's output.
// unlisted are the errors of the named shoots that were not read.
func (p *Printer) CheckJUnit(items []CheckItem, failOn validate.Severity, unlisted []error) error {
	var suites []junitSuite
	for _, item := range items {
		var cases []junitCase
		for _, gap := range item.Unread {
			cases = append(cases, junitCase{Name: "read " + string(gap.Input), Error: &junitMessage{Message: Escape(gap.Reason)}})
		}
		if item.Verdict == validate.Unknown && len(item.Unread) == 0 && !item.CopyOnly {
			cases = append(cases, junitCase{Name: "verdict", Error: &junitMessage{Message: Escape(item.Unknown)}})
		}
		for _, rule := range validate.Rules() {
			if !slices.Contains(item.NotApplicable, rule.Name) {
				cases = append(cases, item.junitCase(rule.Name, failOn))
			}
		}
		suites = append(suites, newJUnitSuite(item.ID(), cases))
	}
	if len(unlisted) > 0 {
		suites = append(suites, newJUnitSuite("not read", errorCases(words.Map(unlisted, error.Error))))
	}
	return p.writeJUnit(suites...)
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
	for _, partial := range c.Partial {
		if partial.Rule == rule {
			test.Output += Escape("partly checked: "+partial.Reason) + "\n"
		}
	}
	if test.Failure != nil {
		test.Skipped = nil
	}
	return test
}
