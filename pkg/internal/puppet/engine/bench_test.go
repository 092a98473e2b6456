package engine

import (
	"fmt"
	"strings"
	"testing"

	"troupe/pkg/internal/observe"
)

func benchmarkCompile(b *testing.B, code files, run Run) {
	environment := mustOpen(b, Options{}, code)
	b.ReportAllocs()
	for b.Loop() {
		result := environment.Compile(b.Context(), &Node{Name: "n"}, run)
		if result.Err != nil {
			b.Fatal(result.Err)
		}
		run.Buffer = result.Catalog
	}
}

const manyResources = `
define site (Integer[1] $port, String $root = "/srv/${title}", Optional[Array[String]] $aliases = undef) {
  file { $root: ensure => directory, owner => 'www', require => Package['web'] }
  -> file { "/etc/web/${title}.conf": content => "listen ${port}\nroot ${root}\n", notify => Service['web'] }
}
package { 'web': }
service { 'web': }
Integer[1, 300].each |$n| { site { "site${n}": port => 8000 + $n } }`

func BenchmarkResources(b *testing.B) { benchmarkCompile(b, site(manyResources), Run{}) }

func BenchmarkExpressions(b *testing.B) {
	benchmarkCompile(b, site(`
		function weigh(Integer $n) >> Integer { $n % 2 ? { 0 => $n / 2, default => 3 * $n + 1 } }
		$total = Integer[1, 1000].map |$n| { { 'n' => weigh($n), 'name' => "item ${n}" } }
		  .filter |$item| { $item['name'] =~ /[0-7]$/ }
		  .reduce(0) |$sum, $item| { $sum + $item['n'] }`), Run{})
}

func BenchmarkHiera(b *testing.B) {
	var class, data strings.Builder
	for n := range 500 {
		fmt.Fprintf(&class, "$p%d = 0,", n)
		if n%10 == 0 {
			fmt.Fprintf(&data, "c::p%d: ['%%{trusted.certname}', %d]\n", n, n)
		}
	}
	benchmarkCompile(b, files{
		"manifests/site.pp": "class c (" + class.String() + ") {} include c",
		"hiera.yaml":        "version: 5\nhierarchy: [{name: all, paths: ['nodes/%{trusted.certname}.yaml', common.yaml]}]",
		"data/common.yaml":  data.String(),
	}, Run{})
}

func BenchmarkTemplates(b *testing.B) {
	for name, call := range map[string]string{
		"ERB": `inline_template('<% @items.sort.each do |key, n| -%><%= key %> = <%= n %><% end -%>')`,
		"EPP": `inline_epp('<% $items.each |$key, $n| { -%><%= $key %> = <%= $n %><% } -%>')`,
	} {
		b.Run(name, func(b *testing.B) {
			benchmarkCompile(b, site(`$items = Hash(Integer[1, 500].map |$n| { ["key${n}", $n] }) $text = `+call), Run{})
		})
	}
}

// encodingTimer runs the benchmark's clock only while the catalog is written.
type encodingTimer struct{ b *testing.B }

func (e encodingTimer) Enter(step observe.Step) int {
	if step.Name == "encode" {
		e.b.StartTimer()
	} else {
		e.b.StopTimer()
	}
	return 0
}

func (encodingTimer) Leave(int)          {}
func (encodingTimer) Count(observe.Kind) {}

func BenchmarkEncoding(b *testing.B) {
	benchmarkCompile(b, site(manyResources), Run{Observer: encodingTimer{b}, PhasesOnly: true})
}
