package realpuppet

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/process"
	"troupe/pkg/internal/puppet/settings"
)

// agentRuby is the Ruby that the agent packages of Puppet and OpenVox bring.
const agentRuby = "/opt/puppetlabs/puppet/bin/ruby"

// Install is a Puppet on this machine.
type Install struct {
	Version string
	command []string // a Ruby that can require it
	folders []string // that it loads from
}

// NotInstalledError says that no Puppet of the wanted major version is at hand.
type NotInstalledError struct {
	Major string
	Found []string // the versions that are
}

func (e *NotInstalledError) Error() string {
	message := fmt.Sprintf("install Puppet %[1]s or OpenVox %[1]s (the agent package, or the gem) where the worker runs", e.Major)
	if len(e.Found) > 0 {
		message += "; only " + strings.Join(e.Found, " and ") + " was found"
	}
	return message
}

// findInstalls asks each Ruby for the Puppet that it has, by itself and with each folder.
func findInstalls(libraries []string) []Install {
	var installs []Install
	for _, name := range []string{"ruby", agentRuby} {
		ruby, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		var commands [][]string
		for _, library := range libraries {
			commands = append(commands, []string{ruby, "-I", library})
		}
		for _, command := range append(commands, []string{ruby}) {
			if lines := describe(command); len(lines) > 0 {
				installs = append(installs, Install{lines[0], command, lines[1:]})
			}
		}
	}
	return installs
}

// describe returns the version of a Ruby's Puppet and the folders that the two are in, or nothing.
func describe(command []string) []string {
	const script = `puts Puppet.version, [RbConfig::CONFIG['prefix'], *Gem.path, *$:].map { |folder| File.expand_path(folder) }`
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	output, err := process.Command(ctx, command[0], slices.Concat(command[1:], []string{"-rpuppet/version", "-e", script})...).Output()
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

const startTimeout = 2 * time.Minute

// Find returns the Puppet that serves a version: that very release, or else the nearest of its
// major version. The error is a *NotInstalledError.
func (p *Pool) Find(version string) (Install, error) {
	wanted, _ := settings.ParseRelease(version)
	missing := &NotInstalledError{Major: strconv.Itoa(wanted.Major)}
	best, least := Install{}, math.MaxInt
	for _, install := range p.installs() {
		found, _ := settings.ParseRelease(install.Version)
		gap := (found.Minor-wanted.Minor)*10_000 + found.Patch - wanted.Patch
		if gap = max(gap, -gap); found.Major == wanted.Major && gap < least {
			best, least = install, gap
		}
		if !slices.Contains(missing.Found, install.Version) {
			missing.Found = append(missing.Found, install.Version)
		}
	}
	if best.command == nil {
		return best, missing
	}
	return best, nil
}

// Installed reports whether any Puppet is at hand.
func (p *Pool) Installed() bool { return len(p.installs()) > 0 }
