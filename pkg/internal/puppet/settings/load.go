package settings

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// Given is what the user says about an environment.
type Given struct {
	Code           string
	Environment    string
	Puppet         string
	BaseModulePath []string
	ServerName     string
	Set            map[string]string
}

// Unsupported are the settings that would change a catalog in ways that troupe does not follow.
var Unsupported = []string{"code", "data_binding_terminus", "freeze_main", "settings_catalog", "tasks", "trusted_external_command"}

var (
	environmentName = regexp.MustCompile(`^\w+$`)
	reference       = regexp.MustCompile(`\$(\w+)|\$\{(\w+)\}`)
)

// Load works out the settings from their defaults, what is given, and
// environment.conf. It unwinds with an Input error if what is given is wrong.
func Load(r *source.Reader, given Given) *Settings {
	release, known := ParseRelease(given.Puppet)
	if !known {
		refuse("the Puppet version must be 7, 8, 9, or one of their releases such as 8.28 or %s, not '%s'", Latest8, given.Puppet)
	}
	s := &Settings{Release: release, Environment: given.Environment, EnvironmentDir: given.Code}
	if !environmentName.MatchString(s.Environment) {
		refuse("'%s' is not a name for an environment: use letters, digits and _", s.Environment)
	}
	s.server = Defaults(s.Major)
	s.server.PutField("environment", value.String(s.Environment))
	s.server.PutField("environmentpath", value.String(path.Dir(given.Code)))
	s.server.PutField("basemodulepath", value.String(strings.Join(given.BaseModulePath, ":")))
	if given.ServerName != "" {
		s.server.PutField("certname", value.String(given.ServerName))
	}
	for _, name := range slices.Sorted(maps.Keys(given.Set)) {
		s.set(name, given.Set[name])
	}
	s.server = s.server.WithValues(func(entry value.Entry) value.Value { return s.resolve(value.Text(entry.Key), 0) })
	s.applyEnvironmentConf(r, given.Set)

	s.Strict = Strictness(s.text("strict"))
	if s.Strict != StrictOff && s.Strict != StrictWarning && s.Strict != StrictError {
		refuse("the setting strict must be off, warning or error, not '%s'", s.Strict)
	}
	s.StrictVariables, s.RichData, s.StoreConfigs = s.flag("strict_variables"), value.Truthy(s.all.Field("rich_data")), s.flag("storeconfigs")
	s.BundledTypes = s.text("vendormoduledir") != ""
	if given.Set["hiera_config"] != "" {
		s.HieraConfig = s.text("hiera_config")
	}
	return s
}

func refuse(format string, args ...any) { panic(diag.Errorf(diag.Input, format, args...)) }

func (s *Settings) set(name, text string) {
	current := s.Get(name)
	if current == nil {
		err := diag.Errorf(diag.Input, "Puppet %d has no setting '%s'", s.Major, name)
		if near := diag.Nearest(name, s.names); near != "" {
			err.Message += "; did you mean '" + near + "'?"
		}
		panic(err)
	}
	var v value.Value = value.String(text)
	if kinds()[name] == "flag" { // it cannot refer to another setting
		v = convert(name, text)
	}
	if slices.Contains(Unsupported, name) && value.Text(v) != value.Text(current) {
		panic(diag.Decline("the setting %s", name))
	}
	s.server.PutField(name, v)
}

// resolve returns a setting's value. Its text is converted only after interpolation.
func (s *Settings) resolve(name string, depth int) value.Value {
	text, isText := s.Get(name).(value.String)
	if !isText || name == "config_version" {
		return s.Get(name)
	}
	return convert(name, s.interpolate(string(text), depth))
}

func (s *Settings) names(yield func(string) bool) {
	for _, entry := range s.server.Entries() {
		if !yield(value.Text(entry.Key)) {
			return
		}
	}
}

func (s *Settings) text(name string) string { return value.Text(value.OrUndef(s.Get(name))) }
func (s *Settings) flag(name string) bool   { return value.Truthy(s.Get(name)) }

// interpolate replaces each $setting in text.
func (s *Settings) interpolate(text string, depth int) string {
	if !strings.Contains(text, "$") {
		return text
	}
	if depth > 20 {
		refuse("the settings refer to each other in a circle, at '%s'", text)
	}
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		name := strings.Trim(found, "${}")
		switch {
		case name == "environment": // Puppet fills it in only in config_version
			return found
		case name == "run_mode":
			return "server"
		case value.IsUndef(s.Get(name)):
			diag.Failf("'%s' refers to $%s, which is not a setting with a value", text, name)
		}
		return value.Text(s.resolve(name, depth+1))
	})
}
