package local

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"

	"troupe/pkg/internal/host"
	"troupe/pkg/snapshot"
)

// pathInLine finds absolute paths in a shell line or an option.
var pathInLine = regexp.MustCompile(`(?:^|[^\w./-])(/[^\s'"\x60;|&<>()=:,*?]+)`)

// unseenFile returns a path among a command's arguments at which the machine differs from the code, or "".
func unseenFile(command host.Command) string {
	if command.Code == nil {
		return ""
	}
	for _, arg := range command.Args {
		var names []string
		if path.IsAbs(arg) {
			names = append(names, arg)
		}
		for _, found := range pathInLine.FindAllStringSubmatch(arg, -1) {
			names = append(names, found[1])
		}
		for _, name := range names {
			if name = path.Clean(name); command.Code.Covers(name) && !isOnMachine(command.Code, name) {
				return name
			}
		}
	}
	return ""
}

func isOnMachine(code *snapshot.Snapshot, name string) bool {
	wanted, wantedErr := code.Stat(name)
	present, presentErr := os.Stat(name)
	switch {
	case wantedErr != nil || presentErr != nil:
		return wantedErr != nil && presentErr != nil
	case shows(code, name, present):
		return !code.LeadsToMount(name)
	case !wanted.Mode().IsRegular() || !present.Mode().IsRegular():
		return false
	}
	content, err := code.ReadFile(name)
	if errors.Is(err, fs.ErrPermission) {
		return true // a key is never sent, so the worker has its own
	}
	own, ownErr := os.ReadFile(name)
	return err == nil && ownErr == nil && bytes.Equal(content, own)
}

// shows reports whether the mount over name shows that very file or folder of this machine.
func shows(code *snapshot.Snapshot, name string, present fs.FileInfo) bool {
	mount, inner, _ := code.MountOf(name)
	if target, linked := mount.Target(); linked {
		mount, inner, _ = code.MountOf(path.Join(target, inner))
	}
	folder, onDisk := mount.OnDisk()
	shown, err := os.Stat(path.Join(folder, inner))
	return onDisk && err == nil && os.SameFile(shown, present)
}
