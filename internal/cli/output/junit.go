package output

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/text/words"
)

// JUnit is the format of a report for a pipeline.
const JUnit = "junit"

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []JUnitSuite `xml:"testsuite"`
}

// JUnitSuite is a testsuite element.
type JUnitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []JUnitCase `xml:"testcase"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

// JUnitCase is a testcase element. The caller escapes its texts, except for the name.
type JUnitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Failure   *JUnitMessage `xml:"failure"`
	Error     *JUnitMessage `xml:"error"`
	Skipped   *JUnitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

// JUnitMessage is a failure, error or skipped element.
type JUnitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) count(test *JUnitCase) {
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

// NewJUnitSuite returns a suite with its counts.
func NewJUnitSuite(name string, cases []JUnitCase) JUnitSuite {
	suite := JUnitSuite{Name: Escape(name), Cases: cases}
	for i := range cases {
		cases[i].Name = Escape(cases[i].Name)
		cases[i].ClassName = suite.Name
		suite.count(&cases[i])
	}
	return suite
}

// WriteJUnit writes a report.
func (p *Printer) WriteJUnit(suites ...JUnitSuite) error {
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

// ErrorCases returns a case for each part of the work that could not be done.
func ErrorCases(errs []string) (cases []JUnitCase) {
	for i, text := range errs {
		cases = append(cases, JUnitCase{Name: fmt.Sprintf("error %d", i+1), Error: &JUnitMessage{Message: Escape(text)}})
	}
	return cases
}

// EscapeLines joins the lines, and escapes each.
func EscapeLines(lines []string) string {
	return strings.TrimSpace(strings.Join(words.Map(lines, Escape), "\n"))
}
