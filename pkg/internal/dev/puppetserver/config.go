package puppetserver

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

const environment = "production"

// services leaves out the certificate authority, and the analytics that would call home.
const services = `puppetlabs.services.ca.certificate-authority-disabled-service/certificate-authority-disabled-service
puppetlabs.services.config.puppet-server-config-service/puppet-server-config-service
puppetlabs.services.jruby-pool-manager.jruby-pool-manager-service/jruby-pool-manager-service
puppetlabs.services.jruby.jruby-metrics-service/jruby-metrics-service
puppetlabs.services.jruby.jruby-puppet-service/jruby-puppet-pooled-service
puppetlabs.services.master.master-service/master-service
puppetlabs.services.puppet-profiler.puppet-profiler-service/puppet-profiler-service
puppetlabs.services.request-handler.request-handler-service/request-handler-service
puppetlabs.services.versioned-code-service.versioned-code-service/versioned-code-service
puppetlabs.trapperkeeper.services.authorization.authorization-service/authorization-service
puppetlabs.trapperkeeper.services.metrics.metrics-service/metrics-service
puppetlabs.trapperkeeper.services.scheduler.scheduler-service/scheduler-service
puppetlabs.trapperkeeper.services.status.status-service/status-service
puppetlabs.trapperkeeper.services.webrouting.webrouting-service/webrouting-service
puppetlabs.trapperkeeper.services.webserver.jetty9-service/jetty9-service
`

const logging = `<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%p %m%n</pattern></encoder></appender>
  <root level="error"><appender-ref ref="console"/></root>
</configuration>
`

// byHeaders takes the port.
const byHeaders = `webserver: { host: "127.0.0.1", port: %d }
authorization: {
  version: 1
  allow-header-cert-info: true
  rules: [{ name: catalog, sort-order: 1, allow: "$1", match-request: { type: regex, method: post, path: "^/puppet/v3/catalog/([^/]+)$" } }]
}
`

// byCertificates takes the port, the ssldir and the server's name. Debian's agent cannot
// read a compressed answer after a redirect.
const byCertificates = `include file("/etc/puppet/puppetserver/conf.d/auth.conf")
webserver: {
  ssl-host: "127.0.0.1", ssl-port: %[1]d, client-auth: want, gzip-enable: false
  ssl-cert: "%[2]s/certs/%[3]s.pem", ssl-key: "%[2]s/private_keys/%[3]s.pem", ssl-ca-cert: "%[2]s/certs/ca.pem", ssl-crl-path: "%[2]s/crl.pem"
}
`

// serverConf takes the root, the web server's part and the number of instances.
const serverConf = `global.logging-config: "%[1]s/logback.xml"
product.check-for-updates: false
dropsonde.enabled: false
profiler.enabled: false
metrics.server-id: localhost
%[2]s
web-router-service: {
  "puppetlabs.services.master.master-service/master-service": "/puppet"
  "puppetlabs.trapperkeeper.services.status.status-service/status-service": "/status"
}
jruby-puppet: {
  max-active-instances: %[3]d
  max-requests-per-instance: 0
  compile-mode: jit
  ruby-load-path: ["/usr/lib/puppetserver/ruby/vendor_ruby", "%[1]s/ruby"]
  gem-home: "%[1]s/gems"
  gem-path: ["%[1]s/gems", "/usr/lib/puppetserver/vendored-jruby-gems"]
  server-conf-dir: "%[1]s"
  server-code-dir: "%[1]s/var"
  server-var-dir: "%[1]s/var"
  server-run-dir: "%[1]s/var"
  server-log-dir: "%[1]s/var"
}
`

// puppetConf takes the root, the server's name and the base module path.
const puppetConf = `[main]
certname = %[2]s
basemodulepath = "%[3]s"
environmentpath = "%[1]s/environments"
environment_timeout = unlimited
vendormoduledir = "%[1]s/var/vendor"
ssldir = "%[1]s/var/ssl"
cadir = "%[1]s/var/ca"
publicdir = "%[1]s/var/public"
manage_internal_file_permissions = false
`

func (s *Server) configure() (err error) {
	o := &s.options
	web := fmt.Sprintf(byHeaders, s.port)
	if o.SSLDir != "" {
		web = fmt.Sprintf(byCertificates, s.port, o.SSLDir, o.ServerFacts["fqdn"])
	}
	files := map[string]string{
		"services.cfg": services, "logback.xml": logging, "starts": "0",
		"server.conf": fmt.Sprintf(serverConf, o.Root, web, o.Instances),
		"puppet.conf": fmt.Sprintf(puppetConf, o.Root, o.ServerFacts["fqdn"], strings.Join(o.BaseModulePath, ":")) + o.Settings,
	}
	maps.Copy(files, o.Files)
	for name, text := range o.ServerFacts {
		files[filepath.Join("ruby", "facter", name+".rb")] = fmt.Sprintf("Facter.add(%q, weight: 1000) { setcode { %q } }\n", name, text)
	}
	for _, folder := range []string{"var", "environments", "ruby/facter"} {
		err = errors.Join(err, os.MkdirAll(s.path(folder), 0o700))
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(s.path(name), []byte(text), 0o600))
	}
	return errors.Join(err, os.Symlink(o.Code, s.path("environments", environment)))
}

// javaArguments give twice the heap for each instance that Puppet's tuning guide asks for.
func (s *Server) javaArguments() []string {
	heap, tiers := 512+1024*s.options.Instances, 4
	if s.options.SSLDir != "" {
		tiers = 1 // it is not timed, and so starts in a third of the time
	}
	return []string{
		fmt.Sprintf("-XX:TieredStopAtLevel=%d", tiers),
		fmt.Sprintf("-Xms%dm", heap), fmt.Sprintf("-Xmx%dm", heap), "-XX:ReservedCodeCacheSize=512m", "-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError",
		"--add-opens=java.base/sun.nio.ch=ALL-UNNAMED", "--add-opens=java.base/java.io=ALL-UNNAMED",
		"-Djava.io.tmpdir=" + s.options.Root, "-Djruby.lib=/usr/share/jruby/lib", "-Djruby.logger.class=com.puppetlabs.jruby_utils.jruby.Slf4jLogger",
		"-jar", jar, "--config", "server.conf", "--bootstrap-config", "services.cfg", "--restart-file", s.path("starts"),
	}
}
