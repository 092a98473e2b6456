// Package agent is Puppet's agent for tests and benchmarks: the real one, and one that only makes its requests.
package agent

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Simulated makes an agent's requests, on one connection.
type Simulated struct {
	Name, Server, Environment string
	// Packed leaves the answers compressed, which spares a benchmark's client the work.
	Packed bool
	client *http.Client
}

// Simulate returns an agent in production. The server is its URL.
func Simulate(name, server string, config *tls.Config) *Simulated {
	return &Simulated{Name: name, Server: server, Environment: "production", client: &http.Client{
		Transport:     &http.Transport{TLSClientConfig: config, TLSHandshakeTimeout: 2 * time.Minute}, // its http_connect_timeout
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close ends the connection, as the end of a run does.
func (a *Simulated) Close() { a.client.CloseIdleConnections() }

// Answer is a server's.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do makes any request. The headers are pairs of a name and a value.
func (a *Simulated) Do(ctx context.Context, method, target string, body []byte, headers ...string) (*Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.Server+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Accept-Encoding": {"gzip;q=1.0,deflate;q=0.6,identity;q=0.3"}, "Content-Type": {"application/json"}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var content io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" && !a.Packed {
		if content, err = gzip.NewReader(content); err != nil {
			return nil, err
		}
	}
	body, err = io.ReadAll(content)
	return &Answer{response.StatusCode, response.Header, body}, err
}

// Get asks for a key of a route, such as file_content/modules/ntp/ntp.conf, with more of a query if that begins with "&".
func (a *Simulated) Get(ctx context.Context, route, query string) (*Answer, error) {
	return a.Do(ctx, http.MethodGet, "/puppet/v3/"+route+"?environment="+a.Environment+query, nil)
}

// Plugins lists a mount as plugin sync does.
func (a *Simulated) Plugins(ctx context.Context, mount string) (*Answer, error) {
	return a.Get(ctx, "file_metadatas/"+mount, "&recurse=true&max_files=-1&ignore=.svn&ignore=CVS&ignore=.git&ignore=.hg&links=follow&checksum_type=sha256&source_permissions=ignore")
}

// CatalogForm returns the body of a request for a catalog. The facts are a JSON hash.
func CatalogForm(node, environment string, facts []byte) []byte {
	name, _ := json.Marshal(node) // a string always encodes
	escaped := strings.ReplaceAll(url.QueryEscape(fmt.Sprintf(`{"name":%s,"values":%s}`, name, facts)), "+", "%20")
	return []byte(url.Values{"environment": {environment}, "facts_format": {"application/json"}, "facts": {escaped}, "check_environment": {"true"}}.Encode())
}

// Catalog sends a CatalogForm.
func (a *Simulated) Catalog(ctx context.Context, form []byte, headers ...string) (*Answer, error) {
	return a.Do(ctx, http.MethodPost, "/puppet/v3/catalog/"+url.PathEscape(a.Name)+"?environment="+a.Environment, form, append([]string{
		"Content-Type", "application/x-www-form-urlencoded", "Accept", "application/vnd.puppet.rich+json, application/json",
	}, headers...)...)
}

// QuietReport returns the report of a run that changed none of so many resources.
func QuietReport(node, environment string, resources int) []byte {
	const moment = `"2026-01-01T00:00:00.000000000+00:00"`
	report := fmt.Appendf(nil, `{"host":%q,"environment":%q,"time":%s,"configuration_version":1,"report_format":12,"puppet_version":"8.11.0",`+
		`"status":"unchanged","noop":false,"cached_catalog_status":"not_used","logs":[],"metrics":{},"resource_statuses":{`, node, environment, moment)
	for i := range resources {
		report = fmt.Appendf(report, `"File[/srv/%d]":{"title":"/srv/%[1]d","file":"/etc/puppetlabs/code/environments/production/site/profile/manifests/base.pp","line":%[1]d,`+
			`"resource":"File[/srv/%[1]d]","resource_type":"File","provider_used":"posix","containment_path":["Stage[main]","Profile::Base","File[/srv/%[1]d]"],`+
			`"evaluation_time":0.000412,"tags":["file","class","profile::base","profile","base","role::web","role","web","node","default"],"time":%s,"failed":false,`+
			`"failed_to_restart":false,"changed":false,"out_of_sync":false,"skipped":false,"change_count":0,"out_of_sync_count":0,"events":[],"corrective_change":false},`, i, moment)
	}
	return append(bytes.TrimSuffix(report, []byte(",")), "}}"...)
}

// Report sends a report.
func (a *Simulated) Report(ctx context.Context, report []byte) (*Answer, error) {
	return a.Do(ctx, http.MethodPut, "/puppet/v3/report/"+url.PathEscape(a.Name)+"?environment="+a.Environment, report)
}
