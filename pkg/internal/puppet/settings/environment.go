package settings

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/glob"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// applyEnvironmentConf settles the environment's own settings, as settings/environment_conf.rb
// does. What the user set ranks above the file.
func (s *Settings) applyEnvironmentConf(r *source.Reader, set map[string]string) {
	conf := s.readEnvironmentConf(r)
	for name, text := range set {
		delete(conf, name)
		if name == "modulepath" || name == "manifest" || name == "config_version" && text != "" {
			conf[name] = confLine{text: text}
		}
	}
	s.all = s.server.Copy(0)
	for _, name := range confSettings {
		line, found := conf[name]
		if failure := diag.Catch(func() { s.applyConfLine(r, name, line, found) }); failure != nil {
			if failure.Kind == diag.Input && line.at.Known() {
				failure = diag.Errorf(diag.Compile, "%s", failure.Message)
			}
			panic(failure.At(line.at))
		}
	}
	s.all.PutField("modulepath", value.String(strings.Join(s.ModulePath, ":")))
	s.all.PutField("manifest", value.String(s.Manifest))
	s.all.PutField("config_version", value.String(s.ConfigVersion))
}

func (s *Settings) applyConfLine(r *source.Reader, name string, line confLine, found bool) {
	switch {
	case line.isFlag && name != "rich_data" && name != "static_catalogs":
		line.fail("%s cannot be %s", name, line.text)
	case name == "modulepath":
		if !found {
			line.text = "modules:" + s.text("basemodulepath")
		}
		s.ModulePath = s.modulePath(r, line.text)
	case name == "manifest":
		s.Manifest = s.absolute(s.interpolate(s.mainManifest(line, found), 0))
	case !found:
	case name == "config_version":
		s.ConfigVersion = s.versionCommand(line.text)
	case name == "rich_data" && !line.isFlag && strings.EqualFold(line.text, "false"):
		panic(diag.Decline("rich_data as a quoted false, which Puppet takes for both"))
	default:
		s.all.PutField(name, convert(name, s.interpolate(line.text, 0)))
	}
}

func (s *Settings) mainManifest(line confLine, found bool) string {
	fallback := s.text("default_manifest")
	if !s.flag("disable_per_environment_manifest") && found {
		return line.text
	}
	if line.text != "" && line.text != fallback {
		line.fail("environment.conf names a manifest, which the setting disable_per_environment_manifest forbids")
	}
	return fallback
}

// modulePath expands globs before it fills in settings, so no glob sees a setting's value.
func (s *Settings) modulePath(r *source.Reader, list string) (folders []string) {
	for _, entry := range splitPaths(list) {
		switch {
		case !glob.IsPattern(reference.ReplaceAllString(entry, "")) || r.Covers(entry) && r.Kind(entry) == source.Folder:
			for _, folder := range splitPaths(s.interpolate(cmp.Or(entry, "."), 0)) {
				folders = append(folders, s.absolute(folder))
			}
		case !strings.HasPrefix(entry, "$"):
			folders = append(folders, s.expandGlob(r, entry)...)
		}
	}
	return folders
}

// splitPaths drops empty entries only at the end, as Ruby's split does.
func splitPaths(list string) []string {
	if list = strings.TrimRight(list, ":"); list == "" {
		return nil
	}
	return strings.Split(list, ":")
}

func (s *Settings) expandGlob(r *source.Reader, entry string) []string {
	// The code's own folder is no pattern, whatever its name.
	folder, pattern := s.EnvironmentDir+"/", s.absolute(entry)
	if !strings.HasPrefix(pattern, folder) {
		folder = pattern[:strings.LastIndexByte(pattern[:strings.IndexAny(pattern+"*", "*?[{")], '/')+1]
	}
	if !r.Covers(folder) {
		panic(diag.Decline("a pattern in the module path outside the code"))
	}
	return glob.Find(r, budget.New(context.Background()), folder, pattern[len(folder):])
}

func (s *Settings) absolute(name string) string {
	if strings.HasPrefix(name, "~") {
		panic(diag.Decline("a path below a home folder in a setting"))
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.EnvironmentDir, name)
}

// versionCommand returns config_version as a line for the shell. Scripts join
// their arguments $environmentpath and $environment to find the code, so those
// two name the code's real folder.
func (s *Settings) versionCommand(line string) string {
	if !strings.HasPrefix(line, "/") && !strings.HasPrefix(line, "$") {
		line = "$environmentpath/$environment/" + line
	}
	parts := map[string]string{"environmentpath": path.Dir(s.EnvironmentDir), "environment": path.Base(s.EnvironmentDir)}
	program, arguments, _ := strings.Cut(line, " ")
	expand := func(words string) string {
		return reference.ReplaceAllStringFunc(words, func(found string) string {
			text, isPart := parts[strings.Trim(found, "${}")]
			if !isPart {
				text = s.interpolate(found, 0)
			} else if !strings.Contains(words, "environmentpath") {
				text = s.Environment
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
