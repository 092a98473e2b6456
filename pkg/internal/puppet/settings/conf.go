package settings

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/source"
)

var (
	confSettings = []string{"modulepath", "manifest", "config_version", "environment_timeout", "environment_data_provider", "static_catalogs", "rich_data"}
	confSection  = regexp.MustCompile(`^\s*\[([\pL\pN_]+)\]\s*$`)
	confSetting  = regexp.MustCompile(`^\s*([\pL\pN_]+)\s*=\s*(.*?)\s*$`)
	confComment  = regexp.MustCompile(`^\s*(#|$)`)
	outerQuotes  = regexp.MustCompile(`^["']|["']$`)
	inBraces     = regexp.MustCompile(`\{\s*([^}]+)\}`)
	fileOptions  = regexp.MustCompile(`^(?:\s*(?:(?:owner|group)\s*=\s*\w+|mode\s*=\s*\d+)\s*(?:,|$))+[\s,]*$`)
)

// A confLine is a setting of environment.conf, or one that the user set in its place.
type confLine struct {
	text   string
	isFlag bool // it is true or false, without quotes
	at     diag.Pos
}

func (l confLine) fail(format string, args ...any) {
	panic(diag.Errorf(diag.Compile, format, args...).At(l.at))
}

// readEnvironmentConf follows settings/config_file.rb. Of two lines for one setting, the first counts.
func (s *Settings) readEnvironmentConf(r *source.Reader) map[string]confLine {
	name, conf, section := s.EnvironmentDir+"/environment.conf", map[string]confLine{}, "main"
	content, err := r.Read(name)
	if !errors.Is(err, fs.ErrNotExist) {
		diag.Check(err)
	}
	for index, text := range strings.Split(content, "\n") {
		line := confLine{at: diag.Pos{File: name, Line: index + 1}}
		warn := func(message string) { r.Warn(diag.Warning{Level: diag.Warn, Pos: line.at, Message: message}) }
		heading, parts := confSection.FindStringSubmatch(text), confSetting.FindStringSubmatch(text)
		switch {
		case !utf8.ValidString(text):
			line.fail("this line is not valid UTF-8")
		case confComment.MatchString(text):
		case heading != nil:
			section = heading[1]
		case strings.HasPrefix(text, "\uFEFF"):
			line.fail("the file begins with a byte-order mark, which Puppet does not accept here")
		case parts == nil:
			line.fail("expected a line of the form name = value")
		default:
			line.parse(parts[2])
			if _, repeated := conf[parts[1]]; section != "main" || !slices.Contains(confSettings, parts[1]) || s.Get(parts[1]) == nil {
				warn("Puppet ignores " + parts[1] + " here")
			} else if repeated {
				warn("Puppet ignores this line, as an earlier one sets " + parts[1])
			} else {
				conf[parts[1]] = line
			}
		}
	}
	return conf
}

func (l *confLine) parse(written string) {
	l.isFlag = strings.EqualFold(written, "true") || strings.EqualFold(written, "false")
	l.text = outerQuotes.ReplaceAllString(written, "")
	if found := inBraces.FindStringSubmatch(l.text); found != nil {
		if !fileOptions.MatchString(found[1]) {
			l.fail("Puppet takes %s for a file's owner, group and mode, and cannot read it; write $name without braces", found[0])
		}
		l.text = strings.Replace(l.text, found[0], "", 1)
	}
	l.text = strings.TrimRight(l.text, " \t\r\f\v")
}
