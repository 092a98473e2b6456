package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"troupe/pkg/internal/input/inventory"
)

// commandSettings are Puppet's settings that name a command or a server.
var commandSettings = []string{"config_version", "external_nodes", "node_terminus", "trusted_external_command", "autosign",
	"prerun_command", "postrun_command", "storeconfigs_backend", "libdir", "config", "confdir"}

// grants reports whether a flag's value gives host access, runs a command or names a server.
func grants(flag *pflag.Flag, value string, traits trait) bool {
	switch setting, setTo, _ := strings.Cut(value, "="); flag.Name {
	case "set":
		return setTo != "" && slices.Contains(commandSettings, setting)
	case "eyaml":
		return value == eyamlDecrypt && flag.DefValue != eyamlDecrypt
	}
	return traits&privileged != 0
}

func (f *flagSet) sandboxed() bool {
	sandbox := f.Lookup("sandbox")
	return sandbox != nil && sandbox.Value.String() == "true"
}

// checkLinks refuses, under --sandbox, a path that lies in the change under review and leads
// out of it. Whoever wrote --facts nodes did not mean the link that the change put there.
func (s *session) checkLinks() error {
	if !s.flags.sandboxed() {
		return nil
	}
	reviewed := s.reviewedFolders()
	for _, flag := range s.flags.all() {
		for _, given := range s.flags.pathsOf(flag.Name) {
			for _, name := range append([]string{given}, linksReadWith(flag.Name, given)...) {
				at := slices.IndexFunc(reviewed, func(folder string) bool { return isWithin(folder, absolute(name)) })
				if at >= 0 && !staysIn(reviewed[at], name) {
					return fmt.Errorf("--%s: --sandbox does not follow the link that leads %s out of %s; if you trust its target, name that", flag.Name, name, reviewed[at])
				}
			}
		}
	}
	return nil
}

// reviewedFolders are those that the change may have written to, the outermost first.
func (s *session) reviewedFolders() (folders []string) {
	if exists(".git") || s.config != nil && !s.config.trusted {
		folders = []string{"."}
	}
	if environments := s.flags.pathsOf("environmentpath"); len(environments) > 0 {
		folders = append(folders, environments...)
	} else {
		folders = append(folders, s.flags.pathsOf("code")...)
	}
	for i := range folders {
		folders[i] = absolute(folders[i])
	}
	return folders
}

// linksReadWith lists the links that a flag's path brings in besides itself.
func linksReadWith(flag, given string) (links []string) {
	if flag != "facts" && flag != "environmentpath" {
		return nil
	}
	folder, suffix := given, ""
	if checkPath("", given, false) == nil {
		folder, suffix = filepath.Dir(given), inventory.AnswerExtension
	}
	entries, _ := os.ReadDir(folder) // whoever reads it reports the fault
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 && strings.HasSuffix(entry.Name(), suffix) {
			links = append(links, filepath.Join(folder, entry.Name()))
		}
	}
	return links
}

// pathsOf returns the paths in a flag's value.
func (f *flagSet) pathsOf(name string) []string {
	if f.traits[name]&(readsPath|writesPath|pairPath|wordOrPath) == 0 {
		return nil
	}
	switch value := f.Lookup(name).Value.(type) {
	case *pairs:
		return slices.Sorted(maps.Values(*value))
	case pflag.SliceValue:
		return value.GetSlice()
	default:
		if text := value.String(); text != "" && f.traits[name]&pathList == 0 {
			return []string{text}
		}
		return filepath.SplitList(value.String())
	}
}

// inGit reports whether a path leads into the repository's own folder, with its hooks and its credentials.
func inGit(folder, path string) bool {
	return staysIn(filepath.Join(folder, ".git"), path) || strings.Contains(strings.ToLower("/"+strings.TrimPrefix(path, folder+"/"))+"/", "/.git/")
}

// noteClassifier warns of a classifier that the change under review could have written.
func (r *run) noteClassifier(command, code string) {
	inCode := func(word string) bool { return isWithin(code, absolute(word)) && exists(word) }
	if r.flags.sandbox && slices.ContainsFunc(strings.Fields(command), inCode) {
		r.Note("warning: --enc lies in the code, and --sandbox does not confine it; name a copy that you trust")
	}
}
