package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/internal/cli/explain"
	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/pkg/validate"
)

var ruleGroups = []struct {
	scope validate.Scope
	title string
}{
	{validate.ScopeState, "The machines and their state"},
	{validate.ScopeStart, "Before a migration"},
	{validate.ScopeDestination, "The destination"},
	{validate.ScopeMigration, "During a migration"},
	{validate.ScopeAny, "Any stage"},
}

func rulesPage() []byte {
	page := []byte("<!-- " + notice + ` -->
# Rules

` + "`check`, `explain` and the webhook" + ` share these rules. An error means lost machines or a stuck migration.

- A rule that lacks its input is reported as skipped, never as passed. One with a finding all the same is partly checked.
- A temporary finding is marked transient. If all errors are temporary, the verdict is wait.
- Findings with the same cause are merged into one, which lists the other rules under "Also causes".
- A migration overwrites an idle shoot's backup, so a problem in that backup is only a warning, unless it is a duplicate.

| Group | Rules |
|---|---|
`)
	var body []byte
	for _, group := range ruleGroups {
		body = fmt.Appendf(body, "\n## %s\n\nThese rules apply %s.\n", group.title, explain.ScopeTexts[group.scope])
		var links []string
		for _, rule := range validate.Rules() {
			if rule.Scope != group.scope {
				continue
			}
			links = append(links, fmt.Sprintf("[%[1]s](#%[1]s)", rule.Name))
			body = fmt.Appendf(body, "\n### %s\n\n%s (%s)\n\n- **Cause:** %s\n- **Consequence:** %s\n- **Remedy:** %s\n",
				rule.Name, rule.Summary, strings.ToUpper(rule.Severity[:1])+rule.Severity[1:]+".", rule.Cause, rule.Consequence, rule.Remedy)
		}
		page = fmt.Appendf(page, "| %s | %s |\n", group.title, strings.Join(links, ", "))
	}
	return append(page, body...)
}

func commandsPage() []byte {
	root := cli.Command()
	block := func(text string) string { return "```text\n" + strings.TrimRight(text, "\n") + "\n```\n" }
	page := fmt.Appendf(nil, "<!-- %s -->\n# Commands\n\n%s", notice, block(root.Long))
	for _, cmd := range root.Commands() {
		if !cmd.HasAvailableLocalFlags() {
			continue
		}
		page = fmt.Appendf(page, "\n## %s\n\n`%s`\n\n%s\n\n%s\n%s", cmd.Name(), cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short+"."),
			block(cmd.Example), block(cmd.LocalFlags().FlagUsagesWrapped(110)))
	}
	page = fmt.Appendf(page, "\n## Flags of every verb\n\n%s", block(root.PersistentFlags().FlagUsagesWrapped(110)))
	return fmt.Appendf(page, "\n## webhook\n\n%s", block(webhook.Flags().FlagUsagesWrapped(110)))
}
