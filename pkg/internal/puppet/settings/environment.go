package settings

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

var (
	confSettings = []string{"modulepath", "manifest", "config_version", "environment_timeout", "environment_data_provider", "static_catalogs", "rich_data"}
	confSection  = regexp.MustCompile(`^\s*\[(\w+)\]\s*$`)
	confSetting  = regexp.MustCompile(`^\s*(\w+)\s*=\s*(.*?)\s*$`)
)

// applyEnvironmentConf settles the module path, the manifest and the command
// for the version. What the user set ranks above the file.
func (s *Settings) applyEnvironmentConf(r *source.Reader, set map[string]string) {
	file := s.EnvironmentDir + "/environment.conf"
	conf := readEnvironmentConf(r, file)
	for _, name := range confSettings {
		if text, given := set[name]; given && (name == "modulepath" || name == "manifest" || name == "config_version") {
			conf[name] = text
		} else if given {
			delete(conf, name)
		}
	}
	for _, name := range []string{"rich_data", "static_catalogs"} {
		if text, found := conf[name]; found {
			s.all.PutField(name, value.Bool(!strings.EqualFold(text, "false")))
		}
	}
	if text, found := conf["environment_timeout"]; found {
		if err := diag.Catch(func() { s.all.PutField("environment_timeout", convert("environment_timeout", text)) }); err != nil {
			panic(diag.Errorf(diag.Compile, "%s", err.Message).At(diag.Pos{File: file}))
		}
	}
	if provider, found := conf["environment_data_provider"]; found {
		s.all.PutField("environment_data_provider", value.String(provider))
	}

	modulePath, found := conf["modulepath"]
	if !found {
		modulePath = "modules:$basemodulepath"
	}
	for folder := range strings.SplitSeq(s.interpolate(modulePath, 0), ":") {
		if folder != "" {
			s.ModulePath = append(s.ModulePath, expandGlob(r, s.absolute(folder))...)
		}
	}
	manifest, found := conf["manifest"]
	if found && s.flag("disable_per_environment_manifest") && s.absolute(manifest) != s.absolute(s.text("default_manifest")) {
		diag.Failf("environment.conf names a manifest, which the setting disable_per_environment_manifest forbids")
	} else if !found {
		manifest = s.text("default_manifest")
	}
	s.Manifest = s.absolute(s.interpolate(manifest, 0))
	s.ConfigVersion = s.versionCommand(conf["config_version"])
	s.all.PutField("modulepath", value.String(strings.Join(s.ModulePath, ":")))
	s.all.PutField("manifest", value.String(s.Manifest))
	s.all.PutField("config_version", value.String(s.ConfigVersion))
}

func (s *Settings) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.EnvironmentDir, name)
}

// versionCommand returns config_version as a line for the shell. Scripts join
// their arguments $environmentpath and $environment to find the code, so those
// two name the code's real folder.
func (s *Settings) versionCommand(line string) string {
	if line == "" {
		return ""
	}
	if line[0] != '/' && line[0] != '$' {
		line = "$environmentpath/$environment/" + line
	}
	parts := map[string]string{"environmentpath": path.Dir(s.EnvironmentDir), "environment": path.Base(s.EnvironmentDir)}
	program, arguments, _ := strings.Cut(line, " ")
	expand := func(words string) string {
		return reference.ReplaceAllStringFunc(words, func(found string) string {
			text, isPart := parts[strings.Trim(found, "${}")]
			if !isPart || !strings.Contains(words, "environmentpath") {
				text = s.interpolate(found, 0)
			}
			return shellQuote(text)
		})
	}
	return strings.TrimSpace(expand(program) + " " + expand(arguments))
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func readEnvironmentConf(r *source.Reader, name string) map[string]string {
	conf := map[string]string{}
	content, _ := r.Read(name) // the file is optional
	section := "main"
	for index, line := range strings.Split(content, "\n") {
		at := diag.Pos{File: name, Line: index + 1}
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if parts := confSection.FindStringSubmatch(line); parts != nil {
			section = parts[1]
			continue
		}
		parts := confSetting.FindStringSubmatch(line)
		switch {
		case parts == nil && strings.HasPrefix(line, "\uFEFF"):
			panic(diag.Errorf(diag.Compile, "the file begins with a byte-order mark, which Puppet does not accept here").At(at))
		case parts == nil:
			panic(diag.Errorf(diag.Compile, "expected a line of the form name = value").At(at))
		case section != "main" || !slices.Contains(confSettings, parts[1]):
			r.Warn(diag.Warning{Level: diag.Warn, Pos: at, Message: "Puppet ignores " + parts[1] + " here"})
		default:
			conf[parts[1]] = unquote(parts[2])
		}
	}
	return conf
}

func unquote(text string) string {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		text = text[1:]
	}
	if last := len(text) - 1; last >= 0 && (text[last] == '"' || text[last] == '\'') {
		text = text[:last]
	}
	return text
}

// expandGlob lists the folders that an entry of the module path stands for.
func expandGlob(r *source.Reader, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[{") || r.Covers(pattern) && r.Kind(pattern) == source.Folder {
		return []string{pattern}
	}
	if strings.Contains(pattern, "{") || strings.Contains(pattern, "**") {
		panic(diag.Decline("{…} and ** in a module path"))
	}
	var matches []string
	for _, folder := range expandGlob(r, path.Dir(pattern)) {
		if !r.Covers(folder) {
			panic(diag.Decline("a pattern in the module path outside the code"))
		}
		entries, _ := r.List(folder) // a folder that is not there matches nothing
		for _, entry := range entries {
			if matched, _ := path.Match(path.Base(pattern), entry.Name); matched && entry.Name[0] != '.' {
				matches = append(matches, folder+"/"+entry.Name)
			}
		}
	}
	return matches
}
