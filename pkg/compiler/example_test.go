package compiler_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"troupe/pkg/catalog"
	"troupe/pkg/compiler"
	"troupe/pkg/snapshot"
)

// open makes a compiler for an environment with the given files, at /code.
func open(options compiler.Options, files map[string]string) *compiler.Compiler {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: tree})
	if err != nil {
		log.Fatal(err)
	}
	options.Code = "/code"
	c, err := compiler.New(code, options)
	if err != nil {
		log.Fatal(err)
	}
	return c
}

func compile(c *compiler.Compiler, name string, host compiler.Host) *compiler.Result {
	result, err := c.Compile(context.Background(), compiler.Node{Name: name}, host)
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// The code can come from any fs.FS.
func Example() {
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fstest.MapFS{
		"manifests/site.pp":              {Data: []byte(`include motd`)},
		"modules/motd/manifests/init.pp": {Data: []byte(`class motd { file { '/etc/motd': content => "This is ${facts['os']['name']}" } }`)},
	}})
	if err != nil {
		log.Fatal(err)
	}
	c, err := compiler.New(code, compiler.Options{Code: "/code"})
	if err != nil {
		log.Fatal(err)
	}
	node := compiler.Node{Name: "web1.example.com", Facts: map[string]any{"os": map[string]any{"name": "Debian"}}}
	result, err := c.Compile(context.Background(), node, compiler.Host{})
	if err != nil {
		log.Fatal(err)
	}
	motd := result.Catalog.Resource("File", "/etc/motd")
	fmt.Println(motd.Parameters, motd.File, motd.Line)
	// Output: [{content This is Debian}] /code/modules/motd/manifests/init.pp 1
}

func ExampleFunction() {
	c := open(compiler.Options{Functions: map[string]compiler.Function{
		"site::greeting": func(scope compiler.Scope, args []any) (any, error) {
			name, _ := scope.Variable("clientcert")
			return fmt.Sprint(args[0], ", ", name), nil
		},
	}}, map[string]string{"manifests/site.pp": `notify { site::greeting('Hello'): }`})

	resources := compile(c, "web1", compiler.Host{}).Catalog.Resources
	fmt.Println(resources[len(resources)-1].Ref())
	// Output: Notify[Hello, web1]
}

func ExampleResourceType() {
	c := open(compiler.Options{Types: []compiler.ResourceType{{Name: "dns_record", Attributes: []string{"address"}}}},
		map[string]string{"manifests/site.pp": `
			dns_record { 'www': address => '192.0.2.7' }
			if $trusted['certname'] == 'typo' { dns_record { 'mail': adress => '192.0.2.8' } }`})

	fmt.Println(compile(c, "web1", compiler.Host{}).Catalog.Resource("Dns_record", "www").Parameters)
	_, err := c.Compile(context.Background(), compiler.Node{Name: "typo"}, compiler.Host{})
	fmt.Println(err)
	// Output:
	// [{address 192.0.2.7}]
	// /code/manifests/site.pp:3:40: Dns_record[mail] has no parameter 'adress'
}

func ExampleRenderer() {
	c := open(compiler.Options{Renderer: func(scope compiler.Scope, _, text string) (string, error) {
		port, _ := scope.Variable("port")
		return strings.ReplaceAll(text, "{{port}}", fmt.Sprint(port)), nil
	}}, map[string]string{
		"manifests/site.pp":              `$port = 8080 file { '/etc/app.conf': content => template('app/conf.erb') }`,
		"modules/app/templates/conf.erb": `listen {{port}}`,
	})

	fmt.Println(compile(c, "web1", compiler.Host{}).Catalog.Resource("File", "/etc/app.conf").Parameters)
	// Output: [{content listen 8080}]
}

// One node's exports are handed to another that collects them.
func ExampleHost_exports() {
	c := open(compiler.Options{}, map[string]string{"manifests/site.pp": `
		node 'web1' { @@host { 'web1': ip => '192.0.2.7', tag => 'web' } }
		node 'lb1'  { Host <<| tag == 'web' |>> }`})

	var exports []compiler.Export
	for _, resource := range compile(c, "web1", compiler.Host{}).Exports {
		exports = append(exports, compiler.Export{Node: "web1", Resource: resource})
	}
	balancer := compile(c, "lb1", compiler.Host{
		Exports: func(context.Context, string) ([]compiler.Export, error) { return exports, nil },
	})
	fmt.Println(balancer.Catalog.Resource("Host", "web1").Parameters)
	// Output: [{ip 192.0.2.7} {tag web}]
}

func ExampleOptions_noPlugins() {
	c := open(compiler.Options{NoPlugins: true}, map[string]string{
		"manifests/site.pp":                          `notice(m::answer())`,
		"modules/m/lib/puppet/functions/m/answer.rb": `Puppet::Functions.create_function(:'m::answer') { def answer = 42 }`,
	})

	_, err := c.Compile(context.Background(), compiler.Node{Name: "web1"}, compiler.Host{})
	if failure, ok := errors.AsType[*compiler.Error](err); ok {
		fmt.Println(failure.Kind, failure.Position, failure.Feature)
	}
	// Output: declined /code/manifests/site.pp:1:8 Ruby plugins while they are switched off
}

func ExampleResult() {
	c := open(compiler.Options{Settings: map[string]string{"storeconfigs": "true"}}, map[string]string{"manifests/site.pp": `
		package { 'ntp': } -> file { 'config': path => '/etc/ntp.conf' }
		service { 'ntp': subscribe => File['/etc/ntp.conf'] }
		@@host { 'time': ip => '192.0.2.9' }
		warning('ntp is deprecated')`})

	result := compile(c, "web1", compiler.Host{})
	for _, edge := range result.Edges {
		if edge.Kind != compiler.Contains || edge.Target == "Service[ntp]" {
			fmt.Println(edge.Source, edge.Kind, edge.Target)
		}
	}
	for _, export := range result.Exports {
		fmt.Println("exports", export.Ref())
	}
	for _, warning := range result.Warnings {
		fmt.Println(warning.Level, warning.Position, warning.Message)
	}
	// Output:
	// Class[main] contains Service[ntp]
	// Package[ntp] before File[config]
	// File[config] notifies Service[ntp]
	// exports Host[time]
	// warning /code/manifests/site.pp:5:3 ntp is deprecated
}

// A node can carry what a classifier would say of it.
func ExampleNode() {
	c := open(compiler.Options{}, map[string]string{
		"modules/web/manifests/init.pp": `class web (Integer $port) { notify { "${site}:${port}": } }`,
	})

	result, err := c.Compile(context.Background(), compiler.Node{
		Name:       "web1",
		Classes:    []compiler.Class{{Name: "web", Parameters: catalog.Hash{{Key: "port", Value: 80}}}},
		Parameters: map[string]any{"site": "fra1"},
	}, compiler.Host{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Catalog.Resource("Notify", "fra1:80").Ref())
	// Output: Notify[fra1:80]
}
