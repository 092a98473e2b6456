package cli

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

// hint says what a user of the command line can do about an error. Its message, if it has one, takes
// the error's place: {error} stands for the old one, and {wanted} and {subject} for those fields.
type hint struct{ message, note string }

const (
	noKeyNeeded = "with --eyaml placeholder no key is needed"
	notGranted  = "the worker does not allow code to {wanted} {subject}: start it with "
)

var hints = map[diag.Code]hint{
	diag.OutOfTime:           {message: "{error}; --timeout allows more"},
	diag.ClassifierOutOfTime: {message: "{error}; --enc-timeout allows more"},
	diag.ConfigVersion:       {note: "--set config_version= does without it"},
	diag.NoEyamlKey:          {note: noKeyNeeded},
	diag.MissingGem:          {note: "if the server has this library, name it with --gem"},
	diag.NoPuppetDB:          {note: "see --puppetdb"},
	diag.OtherEnvironment:    {message: "{error} (see --environment and --environmentpath)"},
	diag.NotRecorded:         {message: "--replay has no answer for {subject}"},

	diag.Sandboxed:          {message: "--sandbox does not allow code to {wanted} {subject}"},
	diag.SandboxedLink:      {"{error}, which --sandbox does not allow", "if you trust the folder that it leads to, add that to --basemodulepath"},
	diag.UntrustedQuery:     {"--sandbox does not allow code to {wanted} {subject}", "only what the --from side of a diff asks for this node is answered; --replay can hold other answers"},
	diag.ReadNotGranted:     {message: notGranted + "--allow-read"},
	diag.WriteNotGranted:    {message: notGranted + "--allow-write"},
	diag.KeyNotGranted:      {message: notGranted + "--allow-key"},
	diag.CommandNotGranted:  {message: notGranted + "--allow-run"},
	diag.VariableNotGranted: {message: notGranted + "--allow-env"},
	diag.DNSNotGranted:      {message: notGranted + "--allow-dns"},

	diag.PuppetSandboxed:  {note: "--sandbox hands no node to real Puppet, which has no sandbox"},
	diag.PuppetInReplay:   {note: "real Puppet would ask the host, not the recording of --replay"},
	diag.PuppetNotGranted: {note: "to have real Puppet compile it, install Puppet or OpenVox on a worker, and start that with --puppet-jobs"},
	diag.PuppetLacksType:  {note: "install the agent, or name a folder with its core modules in --set vendormoduledir="},
	diag.PuppetTooLate:    {note: "--engine puppet compiles the node only once"},
}

// withHint returns a node's error with the hint for its code.
func withHint(failure *diag.Error) *diag.Error {
	hinted, hint := *failure, hints[failure.Code]
	if hint.message != "" {
		hinted.Message = strings.NewReplacer("{error}", failure.Message, "{wanted}", failure.Wanted, "{subject}", failure.Subject).Replace(hint.message)
	}
	if failure.Wanted == host.UseKey {
		hint.note = noKeyNeeded
	}
	if hint.note != "" {
		return hinted.WithNote(diag.Pos{}, "%s", hint.note)
	}
	return &hinted
}
