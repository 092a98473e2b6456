package serve

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/process"
	"troupe/pkg/internal/serve/ssldir"
)

const externalSetting = "trusted_external_command"

// trustedSource makes $trusted, from a certificate and from the site's own command.
type trustedSource struct {
	names   ssldir.Names
	command string // a program, a folder of them, or ""
	timeout time.Duration
	running chan struct{}
}

func newTrustedSource(config *Config) (*trustedSource, error) {
	settings, classifier := config.Code.Settings, config.Nodes.Classifier
	t := &trustedSource{
		command: paths.Absolute(settings[externalSetting]), timeout: classifier.Timeout,
		running: make(chan struct{}, cmp.Or(max(0, classifier.Jobs), 2*runtime.GOMAXPROCS(0))),
	}
	if t.command != "" && !paths.Exists(t.command) {
		return nil, fmt.Errorf("--set trusted_external_command: %s does not exist", t.command)
	}
	confdir := cmp.Or(settings["confdir"], filepath.Dir(paths.Absolute(config.SSLDir)))
	file, mapping, err := optionalFile(settings["trusted_oid_mapping_file"], filepath.Join(confdir, "custom_trusted_oid_mapping.yaml"))
	if err == nil {
		t.names, err = ssldir.ParseNames(mapping)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the names of OIDs in %s: %w", file, err)
	}
	return t, nil
}

// of returns a node's whole $trusted, in JSON.
func (t *trustedSource) of(ctx context.Context, certificate *x509.Certificate) ([]byte, error) {
	certname := certificate.Subject.CommonName
	external, err := t.external(ctx, certname)
	if err != nil {
		return nil, err
	}
	extensions := catalog.Hash{}
	for _, extension := range t.names.Extensions(certificate) {
		extensions = append(extensions, catalog.Entry{Key: extension.Name, Value: strings.ToValidUTF8(extension.Value, "\uFFFD")})
	}
	hostname, rest, qualified := strings.Cut(certname, ".")
	var domain any
	if qualified {
		domain = rest
	}
	return catalog.Encode(catalog.Hash{
		{Key: "authenticated", Value: "remote"}, {Key: "certname", Value: certname}, {Key: "extensions", Value: extensions},
		{Key: "hostname", Value: hostname}, {Key: "domain", Value: domain}, {Key: "external", Value: external},
	}, catalog.JSON)
}

// external gives plain data, as package catalog holds it (trusted_external.rb).
func (t *trustedSource) external(ctx context.Context, certname string) (any, error) {
	if t.command == "" {
		return catalog.Hash{}, nil
	} else if paths.IsFile(t.command) {
		answer, err := t.run(ctx, t.command, certname)
		if answer == nil || answer == false {
			answer = catalog.Hash{}
		}
		return answer, err
	}
	entries, err := os.ReadDir(t.command)
	if err != nil {
		return nil, err
	}
	answers, seen := catalog.Hash{}, map[string]bool{}
	for _, entry := range entries {
		program := filepath.Join(t.command, entry.Name())
		if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		name := cmp.Or(strings.TrimSuffix(entry.Name(), filepath.Ext(program)), entry.Name())
		if seen[name] {
			return nil, fmt.Errorf("%s has more than one program called %s", t.command, name)
		}
		answer, err := t.run(ctx, program, certname)
		if err != nil {
			return nil, err
		}
		seen[name], answers = true, append(answers, catalog.Entry{Key: name, Value: answer})
	}
	return answers, nil
}

func (t *trustedSource) run(ctx context.Context, program, certname string) (any, error) {
	t.running <- struct{}{}
	defer func() { <-t.running }()
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	output, command := process.Buffer{Limit: inventory.MaxFacts}, process.Command(ctx, program, certname)
	command.Stdout = &output
	if err := command.Run(); err != nil {
		return nil, nodeFailure(diag.Errorf(diag.Input, "the trusted_external_command failed: %v", err).At(diag.Pos{File: program}))
	}
	if !json.Valid(output.Bytes()) {
		return nil, nodeFailure(diag.Errorf(diag.Input, "the trusted_external_command printed no JSON").At(diag.Pos{File: program}))
	}
	return catalog.DecodeValue(output.Bytes(), catalog.JSON)
}
