package command

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

func (f *Flags) fromEnvironment(flag *pflag.Flag) error {
	variable := "TROUPE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	text := os.Getenv(variable)
	if flag.Changed || text == "" || f.traits[flag.Name]&CommandLineOnly != 0 {
		return nil
	}
	values := []string{text}
	if isRepeatable(flag) {
		values = splitVariable(flag, text)
	}
	for _, value := range values {
		if err := f.set(flag, value); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	return nil
}

// splitVariable splits at commas and newlines. In NAME=VALUE, a comma that no other NAME= follows is the value's own.
func splitVariable(flag *pflag.Flag, text string) (values []string) {
	for line := range strings.Lines(text) {
		for i, part := range strings.Split(strings.TrimRight(line, "\r\n"), ",") {
			if isPairs(flag) && i > 0 && len(values) > 0 && part != "" && !strings.Contains(part, "=") {
				values[len(values)-1] += "," + part
			} else if part = strings.TrimLeft(part, " "); part != "" {
				values = append(values, part)
			}
		}
	}
	return values
}
