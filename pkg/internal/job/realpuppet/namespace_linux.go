package realpuppet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"troupe/pkg/internal/process"
)

// Go cannot mount between fork and exec. So this program starts itself in a new
// namespace under the name doorman, puts the world together there, and becomes Ruby.
const doorman = "troupe-puppet-namespace"

func init() {
	if len(os.Args) < 2 || os.Args[0] != doorman {
		return
	}
	err := enter(os.Args[1])
	if command := os.Args[2:]; err == nil && len(command) > 0 {
		err = syscall.Exec(command[0], command, os.Environ())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// plan is what the doorman is to do.
type plan struct {
	Outer string // the namespace in which it must not
	Binds []bind
}

const planFile, ownNamespace = "plan.json", "/proc/self/ns/mnt"

// namespaces is a way to start a process in a mount namespace of its own.
type namespaces struct {
	// withUser adds a user namespace, for a user who may not mount. The user's numbers stay the same in it.
	withUser bool
}

// findNamespaces tries what the system allows. The error says why it allows none.
func findNamespaces() (found namespaces, err error) {
	for _, found = range []namespaces{{}, {withUser: true}} {
		if err = found.try(); err == nil {
			break
		}
	}
	return found, err
}

func (n namespaces) try() error {
	scratch, err := os.MkdirTemp("", "troupe-puppet-")
	if err != nil {
		return err
	}
	defer removeScratch(scratch)
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	command, err := n.command(ctx, scratch, []bind{{Source: "/", Target: "/"}})
	if err != nil {
		return err
	}
	var said process.Tail
	command.Stderr = &said
	if err = command.Run(); err != nil && said.String() != "" {
		return errors.New(said.String())
	} else if refusal, ok := errors.AsType[*os.PathError](err); ok {
		return refusal.Err
	}
	return err
}

// command returns a command that runs a program with the binds as its root. It writes to scratch.
func (n namespaces) command(ctx context.Context, scratch string, binds []bind, program ...string) (*exec.Cmd, error) {
	outer, err := os.Readlink(ownNamespace)
	if err != nil {
		return nil, err
	}
	written, err := json.Marshal(plan{outer, binds})
	if err != nil {
		return nil, err
	}
	command := process.Command(ctx, "/proc/self/exe", append([]string{scratch}, program...)...)
	command.Args[0] = doorman
	attributes := command.SysProcAttr
	attributes.Cloneflags = unix.CLONE_NEWNS
	if n.withUser {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT}
	}
	return command, errors.Join(os.Mkdir(filepath.Join(scratch, rootFolder), 0o700), os.WriteFile(filepath.Join(scratch, planFile), written, 0o600))
}

// enter makes the binds that lie in scratch, and takes the result for the process's root.
func enter(scratch string) error {
	var wanted plan
	written, err := os.ReadFile(filepath.Join(scratch, planFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(written, &wanted); err != nil {
		return err
	}
	if own, err := os.Readlink(ownNamespace); err != nil || own == wanted.Outer {
		return errors.New("the process got no mount namespace of its own")
	}
	// No mount may spread to the machine, where removing scratch would reach through it.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	root := filepath.Join(scratch, rootFolder)
	for i, bind := range wanted.Binds {
		err := bind.mount(root)
		if err == nil && i == 0 { // or the folder that holds root would bring all of it in again
			err = unix.Mount("", root, "", unix.MS_UNBINDABLE, "")
		}
		if err != nil {
			return fmt.Errorf("mount %s: %w", bind.Target, err)
		}
	}
	current, _ := os.Getwd()
	if err := errors.Join(os.Chdir(root), os.NewSyscallError("chroot", unix.Chroot("."))); err != nil {
		return err
	}
	_ = os.Chdir(current) // the snapshot may hide it
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
}

func (b bind) mount(root string) error {
	target := filepath.Join(root, b.Target)
	err := unix.Mount(b.Source, target, "", unix.MS_BIND|unix.MS_REC, "")
	if errors.Is(err, unix.ENOENT) && b.Target != "/" {
		if _, gone := os.Lstat(b.Source); gone != nil { // such as another program's temporary file
			return nil
		}
	}
	if err != nil || !b.ReadOnly {
		return err
	}
	var state unix.Statfs_t
	if err := unix.Statfs(target, &state); err != nil {
		return err
	}
	locked := uintptr(state.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC) // a user namespace may not lift them
	return unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|locked, "")
}
