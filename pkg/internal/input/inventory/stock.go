package inventory

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"troupe/pkg/internal/yaml"
)

// system is what sets one release's facts apart.
type system struct {
	Name, Family, ID, Description, Codename string
	Full, Major, Minor, Kernel              string
	// Product is the version and build of macOS, whose release is its kernel's; or that of a desktop Windows.
	Product, Build string
}

func debian(full, codename, kernel string) system {
	major, minor, _ := strings.Cut(full, ".")
	return system{"Debian", "Debian", "Debian", "Debian GNU/Linux " + major + " (" + codename + ")", codename, full, major, minor, kernel, "", ""}
}

func ubuntu(release, codename, kernel string) system {
	return system{"Ubuntu", "Debian", "Ubuntu", "Ubuntu " + release + " LTS", codename, release, release, "", kernel, "", ""}
}

func windows(release, build string) system {
	return system{Name: "windows", Family: "windows", Description: "Windows Server " + release + " Standard", Full: release, Major: release, Kernel: "10.0." + build}
}

// windowsDesktop calls itself Windows 10 in either release, as the registry does.
func windowsDesktop(release, build, update string) system {
	s := windows(release, build)
	s.Description, s.Product = "Windows 10 Enterprise", update
	return s
}

func macOS(product, build, kernel string) system {
	release := strings.Split(kernel, ".")
	return system{Name: "Darwin", Family: "Darwin", Full: kernel, Major: release[0], Minor: release[1], Kernel: kernel, Product: product, Build: build}
}

var systems = sync.OnceValue(func() map[string]system {
	all := map[string]system{
		"macos-11":     macOS("11.7.10", "20G1427", "20.6.0"),
		"macos-12":     macOS("12.7.6", "21H1320", "21.6.0"),
		"macos-13":     macOS("13.7.6", "22H625", "22.6.0"),
		"macos-14":     macOS("14.7.6", "23H626", "23.6.0"),
		"macos-15":     macOS("15.6.1", "24G90", "24.6.0"),
		"macos-26":     macOS("26.0.1", "25A362", "25.0.0"),
		"debian-10":    debian("10.13", "buster", "4.19.0-27-amd64"),
		"debian-11":    debian("11.11", "bullseye", "5.10.0-35-amd64"),
		"debian-12":    debian("12.11", "bookworm", "6.1.0-37-amd64"),
		"debian-13":    debian("13.1", "trixie", "6.12.43+deb13-amd64"),
		"ubuntu-18.04": ubuntu("18.04", "bionic", "4.15.0-213-generic"),
		"ubuntu-20.04": ubuntu("20.04", "focal", "5.4.0-216-generic"),
		"ubuntu-22.04": ubuntu("22.04", "jammy", "5.15.0-140-generic"),
		"ubuntu-24.04": ubuntu("24.04", "noble", "6.8.0-60-generic"),
		"ubuntu-26.04": ubuntu("26.04", "resolute", "7.0.0-14-generic"),
		"windows-10":   windowsDesktop("10", "19045", "22H2"),
		"windows-11":   windowsDesktop("11", "26100", "24H2"),
		"windows-2019": windows("2019", "17763"),
		"windows-2022": windows("2022", "20348"),
		"windows-2025": windows("2025", "26100"),
	}
	for _, release := range []system{
		{Major: "8", Minor: "10", Codename: "Ootpa", Kernel: "4.18.0-553.el8_10.x86_64"},
		{Major: "9", Minor: "6", Codename: "Plow", Kernel: "5.14.0-570.el9_6.x86_64"},
		{Major: "10", Minor: "0", Codename: "Coughlan", Kernel: "6.12.0-55.el10_0.x86_64"},
	} {
		for name, title := range map[string]string{"RedHat": "Red Hat Enterprise Linux", "Rocky": "Rocky Linux", "AlmaLinux": "AlmaLinux", "OracleLinux": "Oracle Linux Server", "CentOS": "CentOS Stream"} {
			s := release
			s.Name, s.Family, s.ID, s.Full = name, "RedHat", name, s.Major+"."+s.Minor
			switch name {
			case "RedHat":
				s.ID = "RedHatEnterprise"
			case "CentOS":
				s.ID, s.Full, s.Minor, s.Codename = "CentOSStream", s.Major, "", ""
			default:
				s.Codename = ""
			}
			s.Description, s.Codename = title+" release "+s.Full, cmp.Or(s.Codename, "n/a")
			all[strings.ToLower(name)+"-"+s.Major] = s
		}
	}
	return all
})

var otherNames = strings.NewReplacer("rhel-", "redhat-", "el-", "redhat-", "alma-", "almalinux-",
	"darwin-20", "macos-11", "darwin-21", "macos-12", "darwin-22", "macos-13", "darwin-23", "macos-14", "darwin-24", "macos-15", "darwin-25", "macos-26")

//go:embed stock/*.yaml
var stockFiles embed.FS

var stockTemplates = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(stockFiles, "stock/*.yaml")) })

// StockSystems lists the systems, sorted.
func StockSystems() []string { return slices.Sorted(maps.Keys(systems())) }

// StockFacts returns a system's facts as JSON, but for those of NameFacts, or nil if
// there is no such system. Puppet is the agent's version.
func StockFacts(name, puppet string) []byte {
	s, known := systems()[otherNames.Replace(strings.ToLower(name))]
	if !known {
		return nil
	}
	version := strings.FieldsFunc(s.Kernel, func(r rune) bool { return r < '0' || r > '9' })
	data := struct {
		system
		Puppet, KernelVersion, KernelMajor, Ruby, RubyLine, Architecture, Hardware, Interface, Loopback string
		ProductParts                                                                                    []string
	}{s, puppet, strings.Join(version[:3], "."), strings.Join(version[:2], "."), "3.2.8", "3.2.0", "x86_64", "x86_64", "eth0", "lo", strings.Split(s.Product, ".")}
	if strings.HasPrefix(puppet, "7") {
		data.Ruby, data.RubyLine = "2.7.8", "2.7.0"
	}
	parts := []string{"common.yaml", "unix.yaml", "linux.yaml"}
	switch s.Family {
	case "Debian":
		data.Architecture = "amd64"
	case "windows":
		parts, data.Architecture, data.Interface = []string{"common.yaml", "windows.yaml"}, "x64", "Ethernet"
	case "Darwin":
		parts[2], data.Interface, data.Loopback = "darwin.yaml", "en0", "lo0"
	}
	var text bytes.Buffer
	for _, part := range parts {
		if err := stockTemplates().ExecuteTemplate(&text, part, data); err != nil {
			panic(err) // the stockTemplates are ours
		}
	}
	facts, err := yaml.Parse(text.Bytes(), yaml.Options{UniqueKeys: true})
	if err != nil {
		panic(err)
	}
	return []byte(facts.JSON())
}

// StockDomain is that of a node whose name has none.
const StockDomain = "example.com"

// NameFacts returns, as JSON, the facts that follow from a node's name.
func NameFacts(certname string) []byte {
	hostname, domain, _ := strings.Cut(certname, ".")
	domain = cmp.Or(domain, StockDomain)
	names := map[string]string{"hostname": hostname, "domain": domain, "fqdn": hostname + "." + domain}
	facts := map[string]any{"clientcert": certname, "networking": names}
	for name, text := range names {
		facts[name] = text
	}
	text, _ := json.Marshal(facts) // strings always can be
	return text
}
