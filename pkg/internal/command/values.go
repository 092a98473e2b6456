package command

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"troupe/pkg/internal/yaml"
)

// Choice declares a flag that takes one of some words. Its default is what target holds.
func Choice[T ~string](f *Flags, target *T, name, usage string, words ...T) {
	f.Var(&choiceValue[T]{target, words}, name, usage)
}

type choiceValue[T ~string] struct {
	target *T
	words  []T
}

func (c *choiceValue[T]) String() string { return string(*c.target) }

func (c *choiceValue[T]) Type() string {
	var words []string
	for _, word := range c.words {
		words = append(words, string(word))
	}
	return strings.Join(words, "|")
}

func (c *choiceValue[T]) Set(text string) error {
	if !slices.Contains(c.words, T(text)) {
		return fmt.Errorf("expected %s", strings.ReplaceAll(c.Type(), "|", " or "))
	}
	*c.target = T(text)
	return nil
}

// Pairs is a repeatable flag of NAME=VALUE. A configuration file gives it as a hash.
type Pairs map[string]string

func (p *Pairs) Type() string { return "NAME=VALUE" }

func (p *Pairs) String() string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(*p)) {
		texts = append(texts, name+"="+(*p)[name])
	}
	return strings.Join(texts, " ")
}

func (p *Pairs) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("expected NAME=VALUE")
	}
	if *p == nil {
		*p = Pairs{}
	}
	(*p)[name] = value
	return nil
}

// ByteSize is a flag such as 512MB or 2Gi. All of its units are powers of 1,024.
type ByteSize int64

func (b *ByteSize) Type() string { return "SIZE" }

func (b *ByteSize) String() string { return fmt.Sprintf("%dMB", *b>>20) }

func (b *ByteSize) Set(text string) error {
	digits := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	unit := 1.0
	if last := len(digits) - 1; last > 0 && strings.Contains("KMGT", digits[last:]) {
		digits, unit = digits[:last], math.Pow(1024, float64(1+strings.Index("KMGT", digits[last:])))
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !(number >= 0 && number*unit < 1<<62) {
		return errors.New("expected a size such as 512MB")
	}
	*b = ByteSize(number * unit)
	return nil
}

func isRepeatable(flag *pflag.Flag) bool {
	_, isList := flag.Value.(pflag.SliceValue)
	return isList || isPairs(flag)
}

func isPairs(flag *pflag.Flag) bool {
	switch flag.Value.(type) {
	case *Pairs, *ValuePairs, *WrittenPairs:
		return true
	}
	return false
}

// ValuePairs is a repeatable flag of NAME=YAML, which holds each value as JSON.
// A configuration file gives it as a hash.
type ValuePairs map[string]string

func (v *ValuePairs) Type() string   { return (*Pairs)(v).Type() }
func (v *ValuePairs) String() string { return (*Pairs)(v).String() }

func (v *ValuePairs) Set(text string) error {
	name, given, found := strings.Cut(text, "=")
	if !found {
		return errors.New("expected NAME=VALUE")
	}
	value, err := yaml.Parse([]byte(given), yaml.Options{})
	if err != nil {
		return fmt.Errorf("the value of %s is not YAML: %w", name, err)
	}
	return (*Pairs)(v).Set(name + "=" + value.JSON())
}

// WrittenPairs is ValuePairs for values whose spelling counts. It holds each as it was written.
type WrittenPairs map[string]string

func (w *WrittenPairs) Type() string          { return (*Pairs)(w).Type() }
func (w *WrittenPairs) String() string        { return (*Pairs)(w).String() }
func (w *WrittenPairs) Set(text string) error { return (*Pairs)(w).Set(text) }

func holdsYAML(flag *pflag.Flag) bool {
	switch flag.Value.(type) {
	case *ValuePairs, *WrittenPairs:
		return true
	}
	return false
}
