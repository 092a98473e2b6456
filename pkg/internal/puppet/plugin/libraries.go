package plugin

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// Modules' lib folders are not on the $LOAD_PATH of a Puppet server: only its autoloader searches them.
// So `require` finds Ruby's own files, Puppet's, the gems', and those in folders that code has added.

// puppetFiles lists the Ruby files of Puppet 7 and 8. Each line is a folder, and the names in it.
//
//go:embed puppetfiles.txt
var puppetFiles string

var puppetFolders = sync.OnceValue(func() map[string]string {
	folders := map[string]string{}
	for line := range strings.Lines(puppetFiles) {
		folder, names, _ := strings.Cut(line, " ")
		folders[folder] = names
	}
	return folders
})

func puppetFilesIn(folder string) []string { return strings.Fields(puppetFolders()[folder]) }

var (
	// extensions are the features, with all below them, that come with Puppet's packages and that we stand in for.
	extensions = strings.Fields(`facter net/ftp semantic_puppet puppet/resource_api
		puppet/util/network_device/simple puppet/util/puppetdb`)
	// serverGems are the other libraries of a packaged Puppet Server.
	serverGems = strings.Fields(`concurrent concurrent-ruby deep_merge fast_gettext gettext hiera highline hocon locale matrix
		minitest multi_json net/imap net/pop net/smtp optimist prime puppet/server puppet_pal puppetserver racc rake
		rexml rss scanf text thor`)
	// rubyGems come with only one of the server's Ruby and the agent's, which Puppet may also compile on.
	rubyGems = strings.Fields(`augeas ffi hiera_puppet java jruby msgpack net/telnet selinux shadow webrick xmlrpc`)
	// libraryFiles are those inside the extensions and gems that code commonly requires. We do not know all.
	libraryFiles = strings.Fields(`deep_merge/core facter/core/execution facter/util/file_read facter/util/resolution
		hiera/backend hiera/config hiera/scope hiera/util hocon/config_error hocon/config_factory hocon/config_parse_options
		hocon/config_render_options hocon/config_syntax hocon/config_value_factory hocon/parser/config_document_factory
		puppet/resource_api/base_context puppet/resource_api/simple_provider puppet/resource_api/transport
		puppet/resource_api/transport/wrapper puppet/util/network_device/simple/device racc/parser rexml/document
		rexml/element rexml/formatters/default rexml/formatters/pretty rexml/formatters/transitive rexml/rexml
		rexml/streamlistener rexml/xpath semantic_puppet/version semantic_puppet/version_range xmlrpc/client`)
)

func isInsideLibrary(feature string) bool {
	folder := path.Dir(feature)
	return within(extensions, folder) || within(serverGems, folder) || within(rubyGems, folder)
}

func within(libraries []string, feature string) bool {
	return slices.ContainsFunc(libraries, func(library string) bool { return paths.Within(library, feature) })
}

// Installed is part of interp.Loader.
func (s *session) Installed(feature string) bool {
	s.ownProviders = s.ownProviders || strings.HasPrefix(feature, "puppet/provider/") || strings.HasPrefix(feature, "puppet/type/")
	s.hasResourceAPI = s.hasResourceAPI || paths.Within("puppet/resource_api", feature)
	switch {
	case paths.Within(psonLibrary, feature):
		return hasPSON(s.vm) && slices.Contains(puppetFilesIn(path.Dir(feature)), path.Base(feature))
	case s.agent == nil && isInsideLibrary(feature) && !slices.Contains(libraryFiles, feature):
		if s.Find(feature+".rb") == "" {
			panic(s.vm.Declined("the library '%s'", feature).Coded(diag.MissingLibrary, feature))
		}
		return false // it is a module's, such as a helper of its facts
	case strings.HasPrefix(feature, "puppet/util/windows/"): // nearly all need Windows' libraries
		return slices.Contains([]string{"access_control_list", "string"}, path.Base(feature))
	case slices.Contains(puppetFilesIn(path.Dir(feature)), path.Base(feature)), within(extensions, feature):
		return true
	case s.agent != nil: // it has other gems than a server
		return s.server.has() || within(serverGems, feature) || within(s.settings.Gems, feature)
	case !within(serverGems, feature) && !within(rubyGems, feature) && !within(s.settings.Gems, feature):
		return false
	case s.server == nil:
		panic(s.vm.Declined("the library '%s'", feature).Coded(diag.MissingLibrary, feature))
	case within(rubyGems, feature) && !within(s.settings.Gems, feature) && !s.server.has():
		return false
	}
	s.server.library = feature
	return true
}

// Folders is part of interp.Loader.
func (s *session) Folders() []string {
	if s.learning {
		return s.assumed
	}
	return s.compile.Files().LoadPath
}

// shareLoadPath shows the compile's other VMs what this one has put on $LOAD_PATH.
func (s *session) shareLoadPath() {
	if added := s.vm.AddedFolders(); added != nil {
		s.compile.Files().Effect(func(compile *source.Reader) {
			for _, folder := range added {
				if !slices.Contains(compile.LoadPath, folder) {
					compile.LoadPath = append(compile.LoadPath, folder)
				}
			}
		})
	}
}

// missingFeature returns what could not be required, if that is why an exception was raised.
func missingFeature(exception *interp.Exception) string {
	for e := exception; e != nil; e = e.Cause() {
		if feature, ok := e.Detail("path").(*interp.String); ok && !path.IsAbs(feature.Text()) {
			return strings.TrimSuffix(feature.Text(), ".rb")
		}
	}
	return ""
}

// apart runs load in a VM of its own, for an answer that all compiles share. If that ends for want of a
// module's file, it is tried again with the module's folder on $LOAD_PATH. The answer then fails
// each compile in which no earlier file has put the folder there.
func (p *plugins) apart(c function.Compile, load func(s *session)) *diag.Error {
	var assumed []string
	for {
		s := p.newSession(c)
		s.learning, s.assumed = true, assumed
		err := diag.Catch(func() { s.enter(func() { load(s) }) })
		if err == nil {
			s.shareLoadPath()
			return nil
		} else if err.Kind != diag.Compile || err.Code != diag.MissingLibrary {
			return err
		}
		folder := strings.TrimSuffix(s.Find(err.Subject+".rb"), "/"+err.Subject+".rb")
		if folder == "" || slices.Contains(assumed, folder) {
			return err
		}
		assumed = append(assumed, folder)
		c.Files().Effect(func(compile *source.Reader) {
			if !slices.Contains(compile.LoadPath, folder) {
				failure := *err
				panic(&failure)
			}
		})
	}
}

// declineIfDefinedElsewhere takes an exception that ends the loading of a type. In Puppet all files share
// one process, so a constant that was missing may be there if another file was loaded before.
func (s *session) declineIfDefinedElsewhere(exception *interp.Exception) {
	// Code that reopens a class of Puppet's which we lack has made a new one here.
	if class, ok := exception.Detail("receiver").(*interp.Class); ok && exception.Is(interp.NoMethodError) &&
		strings.HasPrefix(class.Name(), "Puppet::") && class.Super() == interp.ObjectClass && !class.IsNative() {
		panic(s.vm.Declined("%s", class.Name()).At(exception.Pos))
	}
	name, ok := exception.Detail("name").(interp.Symbol)
	if !ok || interp.ClassOf(exception.Object) != interp.NameError || name == "" || name[0] < 'A' || name[0] > 'Z' {
		return
	}
	word := regexp.QuoteMeta(string(name))
	defines := regexp.MustCompile(`(?m)^\s*((class|module)\s+[\w:]*\b` + word + `\b|` + word + `\s*=)`)
	if s.anyRubyFile(defines.MatchString) {
		panic(s.vm.Declined("using %s without requiring its file", name).At(exception.Pos))
	}
}

// anyRubyFile searches all the Ruby of the modules.
func (s *session) anyRubyFile(matches func(content string) bool) bool {
	const deepest = 12 // links can form a circle
	files := s.compile.Files()
	var search func(folder string, depth int) bool
	search = func(folder string, depth int) bool {
		entries, _ := files.List(folder)
		return slices.ContainsFunc(entries, func(entry source.DirEntry) bool {
			s.vm.Budget.Tick()
			file := folder + "/" + entry.Name
			if !strings.HasSuffix(file, ".rb") {
				return depth < deepest && entry.Name != "facter" && files.Kind(file) == source.Folder && search(file, depth+1)
			}
			content, _ := files.Read(file)
			return matches(content)
		})
	}
	return slices.ContainsFunc(s.LoadPath(), func(folder string) bool { return search(folder, 0) })
}
