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

func rulesPage() []byte {
	page := []byte("<!-- " + notice + ` -->
# Rules

` + "`check`, `explain` and the webhook" + ` share these rules. An error means lost machines or a stuck migration.

- A rule that lacks its input is reported as skipped, never as passed. One with a finding all the same is partly checked.
- A temporary finding is marked transient. If all errors are temporary, the verdict is wait.
- Findings with the same cause are merged into one, which lists the other rules under "Also causes".
- A migration overwrites an idle shoot's backup, so a problem in that backup is only a warning, unless it is a duplicate.

| Rule | Fires when |
|---|---|
`)
	rules := validate.Rules()
	for _, rule := range rules {
		page = fmt.Appendf(page, "| [%[1]s](#%[1]s) | %s |\n", rule.Name, rule.Summary)
	}
	for _, rule := range rules {
		page = fmt.Appendf(page, "\n## %s\n\n%s\n\n", rule.Name, rule.Summary)
		for _, section := range explain.Sections(&rule) {
			page = fmt.Appendf(page, "- **%s:** %s\n", section[0], section[1])
		}
	}
	return page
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
