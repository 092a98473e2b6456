package check

import (
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/report"
)

// unitFolders are in the order in which systemd looks.
var unitFolders = []string{"/etc/systemd/system/", "/run/systemd/system/", "/usr/local/lib/systemd/system/", "/lib/systemd/system/", "/usr/lib/systemd/system/"}

var unitKinds = []string{".service", ".socket", ".timer", ".path", ".mount", ".automount", ".swap", ".target", ".slice"}

func (c *checker) staticUnits() {
	for _, service := range c.all("Service") {
		if provider := service.first("provider"); word(service.get("enable")) != "true" || provider != "" && provider != "systemd" {
			continue
		}
		unit := service.name
		if !slices.Contains(unitKinds, path.Ext(unit)) {
			unit += ".service"
		}
		names := []string{unit}
		if template, _, isInstance := strings.Cut(unit, "@"); isInstance {
			names = append(names, template+"@"+path.Ext(unit))
		}
		if file := c.unitFile(names); file != nil && !c.mayInstall(file) && !c.dropInMayInstall(names) {
			c.found(report.StaticUnitCheck, report.WarningLevel, service, "enable does nothing: "+file.Ref()+" has no [Install] section, so systemd calls the unit static")
		}
	}
}

func (c *checker) unitFile(names []string) *resource {
	for _, name := range names {
		for _, folder := range unitFolders {
			if file := c.find("File", folder+name); file != nil && file.first("ensure") != "absent" {
				return file
			}
		}
	}
	return nil
}

func (c *checker) dropInMayInstall(names []string) bool {
	return slices.ContainsFunc(c.all("File"), func(file *resource) bool {
		folder, isDropIn := strings.CutSuffix(parent(file.name), ".d")
		return isDropIn && slices.Contains(names, path.Base(folder)) && file.first("ensure") != "absent" && c.mayInstall(file)
	})
}

// mayInstall reports whether a file has an [Install] section, or a content that is not known.
func (c *checker) mayInstall(file *resource) bool {
	content, known := file.get("content").Text(), file.get("content").IsText() && !unknown(file.get("content"))
	if reference, ok := moduleFile(firstItem(file.get("source"))); ok {
		content, known = c.code.ReadFile(reference)
	}
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line == "[Install]" || strings.HasPrefix(line, ".include ") {
			return true
		}
	}
	return !known
}
