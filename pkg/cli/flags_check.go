package cli

import (
	"fmt"
	"slices"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/report"
)

// checkFlags choose the checks.
type checkFlags struct{ enabled, disabled, accounts []string }

func defineChecks(f *command.Flags) *checkFlags {
	c := &checkFlags{}
	f.Group("Checks")
	f.StringArrayVar(&c.enabled, "enable-check", nil, "also run the check of this `NAME`: owner; repeatable")
	f.StringArrayVar(&c.disabled, "disable-check", nil, "leave out the check of this `NAME`: cycle, source, value, static-unit or rule; repeatable")
	f.StringArrayVar(&c.accounts, "system-account", nil, "the `NAME` of a user or group that exists without Puppet; repeatable")
	f.Mark(command.Privileged, "disable-check") // or a change could hide its own faults
	return c
}

func (c *checkFlags) options() (check.Options, error) {
	options := check.Options{Accounts: c.accounts}
	for _, name := range slices.Concat(c.enabled, c.disabled) {
		if names := append(slices.Clip(check.Names), report.RuleCheck); !slices.Contains(names, report.Check(name)) {
			return options, fmt.Errorf("there is no check called %q; the checks are %v", name, names)
		}
	}
	for _, name := range check.Names {
		if (slices.Contains(check.Defaults, name) || slices.Contains(c.enabled, string(name))) && !slices.Contains(c.disabled, string(name)) {
			options.Checks = append(options.Checks, name)
		}
	}
	return options, nil
}
