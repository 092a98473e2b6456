package settings

import (
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

var (
	durationForm = regexp.MustCompile(`^(\d{1,11})([smhdy]?)$`)
	secondsIn    = map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
	priorities   = map[string]value.Int{"high": -10, "normal": 0, "low": 10, "idle": 19}
	comma        = regexp.MustCompile(`\s*,\s*`)
)

// convert gives a setting's text the type that its kind has in Puppet.
func convert(name, text string) value.Value {
	kind := kinds()[name]
	if on := strings.EqualFold(text, "true"); on && kind == "revocation" {
		return value.String("chain")
	} else if on || strings.EqualFold(text, "false") {
		return value.Bool(on)
	}
	switch kind {
	case "flag":
		refuse("the setting %s must be true or false, not '%s'", name, text)
	case "priority":
		if level, named := priorities[text]; named {
			return level
		}
		return number(name, text)
	case "number":
		return number(name, text)
	case "lifetime":
		if text == "unlimited" {
			return value.Float(math.Inf(1))
		}
		return seconds(name, text)
	case "duration":
		return seconds(name, text)
	case "list":
		return value.Strings(items(text))
	case "pairs":
		var pairs []value.Value
		for _, item := range items(text) {
			pairs = append(pairs, value.Strings(strings.Split(item, ":")))
		}
		return value.NewArray(pairs...)
	case "terminus":
		if text == "" {
			return value.Undef
		}
	case "path":
		return value.String(tidy(name, text))
	case "paths":
		folders := strings.Split(text, ":")
		for i, folder := range folders {
			folders[i] = tidy(name, folder)
		}
		return value.String(strings.Join(folders, ":"))
	}
	return value.String(text)
}

// IsSymbol reports whether Ruby sees a setting's text as a symbol.
func IsSymbol(name string) bool {
	kind := kinds()[name]
	return kind == "terminus" || kind == "revocation" || name == "strict"
}

func number(name, text string) value.Int {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		refuse("the setting %s must be a whole number, not '%s'", name, text)
	}
	return value.Int(n)
}

func seconds(name, text string) value.Int {
	parts := durationForm.FindStringSubmatch(text)
	if parts == nil {
		refuse("the setting %s must be a duration, such as 90, 30m or 2d, not '%s'", name, text)
	}
	count, _ := strconv.ParseInt(parts[1], 10, 64) // the form allows only what fits
	return value.Int(count * secondsIn[parts[2]])
}

func items(text string) []string {
	if text = strings.TrimRight(text, ", "); text == "" {
		return nil
	}
	return comma.Split(text, -1)
}

// tidy declines a relative path, which Puppet takes from its working folder. Two settings
// stand in for lines of environment.conf, and start at the environment.
func tidy(setting, name string) string {
	switch {
	case path.IsAbs(name):
		return path.Clean(name)
	case name != "" && setting != "modulepath" && setting != "manifest":
		panic(diag.Decline("a relative path in the setting %s", setting))
	}
	return name
}
