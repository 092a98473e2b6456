package job

import (
	"slices"

	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/redact"
)

// hideSecrets takes what a compile decrypted out of its error and its warnings,
// which may quote any value. Either may be shared with other compiles.
func hideSecrets(result *engine.Result) *engine.Result {
	if len(result.Secrets) == 0 || result.Err == nil && len(result.Warnings) == 0 {
		return result
	}
	var texts []string
	for _, secret := range result.Secrets {
		texts = append(texts, redact.Values("", []byte(secret))...)
	}
	hider := redact.NewHider(texts)
	result.Warnings = slices.Clone(result.Warnings)
	hider.Scrub(&result.Warnings)
	if result.Err != nil {
		failure := *result.Err
		failure.Notes, failure.Stack = slices.Clone(failure.Notes), slices.Clone(failure.Stack)
		hider.Scrub(&failure)
		// The line is the code's own text, and a mask in it would tell what the secret is.
		failure.Source, result.Err = result.Err.Source, &failure
	}
	return result
}
