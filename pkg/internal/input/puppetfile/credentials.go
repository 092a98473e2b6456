package puppetfile

import (
	"context"
	"os"
	"slices"
	"strings"

	"troupe/pkg/internal/wildcard"
)

const noCredentials = "which --sandbox lends only to an address that the --from side has too, or that --trusted-source names"

// Trust lets a sandbox fetch the repositories of some modules with the user's credentials. It must not be called during a Get.
func (c *Cache) Trust(modules []Module) {
	if c.trusted == nil {
		c.trusted = map[string]bool{}
	}
	for _, m := range modules {
		c.trusted[m.Source] = true
	}
}

// isAnonymous reports whether an address may have been chosen to read what only the user can.
func (c *Cache) isAnonymous(address string) bool {
	mayClimb := strings.Contains(address, "..") || strings.Contains(address, "%")
	named := !mayClimb && slices.ContainsFunc(c.TrustedSources, func(glob string) bool { return wildcard.Match(glob, address) })
	return c.Sandbox && !c.trusted[address] && !named
}

// withoutCredentials returns the variables under which git has of the user's configuration only the way to the network.
// Helpers, headers, insteadOf rules and .netrc can all hold credentials.
func (c *Cache) withoutCredentials(ctx context.Context) (variables, options []string) {
	variables = []string{
		"HOME=" + os.DevNull, "NETRC=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0",
		"GIT_CONFIG_PARAMETERS=", "GIT_ASKPASS=", "SSH_ASKPASS=", "GIT_ALLOW_PROTOCOL=https",
	}
	for _, name := range []string{"GIT_SSL_CERT", "GIT_SSL_KEY"} {
		if os.Getenv(name) != "" {
			variables = append(variables, name+"=")
		}
	}
	options = []string{"-c", "http.emptyAuth=false"}
	for _, key := range []string{"http.proxy", "http.sslCAInfo", "http.sslCAPath"} {
		if value, err := c.git(ctx, nil, "config", "--get", key); err == nil {
			options = append(options, "-c", key+"="+value)
		}
	}
	return variables, options
}
