package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// harmless are the keys that say how a run is made and shown, and never what is compiled or what passes.
var harmless = strings.Fields(`
	cache-size enable-check enc-jobs enc-timeout eyaml format jobs no-reuse no-search no-skip offline
	puppetdb-timeout quiet report sandbox timeout trace-level trace-slow unused wait
`)

// OldVersion gives a file as it was before the change under review. It is not found if there is no telling.
type OldVersion func(ctx context.Context, file string) (content []byte, found bool, err error)

// ReviewsChange has --sandbox take the configuration file from before the change.
func (f *Flags) ReviewsChange(old OldVersion) { f.oldVersion = old }

// confineConfig keeps the change under review from steering a sandboxed run.
func (c *Call) confineConfig(ctx context.Context) error {
	if c.Config != nil {
		c.Config.underReview = !c.Config.trusted
	}
	if c.Flags.oldVersion == nil {
		return nil
	}
	content, found, err := c.Flags.oldVersion(ctx, c.ConfigFile())
	if err != nil || !found {
		return err
	}
	old, err := ParseConfig(c.ConfigFile(), content, c.Flags.config != "")
	if err != nil {
		return fmt.Errorf("on the old side: %w", err)
	}
	if altered := differingKeys(old, c.Config); len(altered) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("the change alters %s in %s; under --sandbox, the old side's file applies", strings.Join(altered, ", "), c.ConfigFile()))
	}
	c.Config = old
	return nil
}

// Steering is Section for a key that decides what passes.
func (c *Config) Steering(name string) (*yaml.Node, error) {
	node := c.Section(name)
	if node == nil {
		return nil, nil
	}
	if err := c.vetReview(name); err != nil {
		return nil, c.ErrorAt(node, "%s: %v", name, err)
	}
	return node, nil
}

func (c *Config) vetReview(name string) error {
	if !c.underReview || slices.Contains(harmless, name) {
		return nil
	}
	return c.requireTrust("decide under --sandbox what is compiled or what passes")
}
