package cli_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/testkit"
)

var (
	secretSeed   = flag.Uint64("secret-seed", 1, "the seed of the chains that planted secrets go through")
	secretChains = flag.Int("secret-chains", 60, "how many such chains the native engine gets; real Puppet gets a sixth")
)

// derivations make one text of another, which is $X in Puppet and @X in Ruby.
var derivations = []string{
	`$X.upcase`, `$X.downcase`, `$X.capitalize`, `$X[1,-1]`, `$X[0,-2]`, `"${X}${X}"`, `$X.split('').reverse_each.map |$c| { $c }.join`,
	`$X.split('').sort.join`, `md5($X)`, `sha1($X)`, `sha256($X)`, `String(Binary($X, '%r'))`, `String($X, '%p')`, `String([$X])`,
	`regsubst($X, '[aeiou]', 'x', 'G')`, `sprintf('%40s', $X)`, `shellquote($X)`, `String(fqdn_rand(1000000000000, $X))`,
	`Sensitive($X).unwrap`, `inline_epp('<%= $t %>', {t => $X})`, `{$X => 1}.keys[0]`, `"${$X.length * 7919 * 104729}${md5($X)}"`,
	`{%q(k) => @X}.to_yaml`, `{%q(k) => @X}.to_json`, `[@X].pack(%q(m))`, `@X.unpack1(%q(H*))`, `@X.reverse`, `@X.tr(%q(a-zA-Z), %q(n-za-mN-ZA-M))`,
	`@X.swapcase`, `@X.inspect`, `@X.bytes.map { |b| b.to_s(36) }.join`, `Digest::SHA512.hexdigest(@X)`, `ERB::Util.url_encode(@X)`,
}

// origins give a node its secret as $v0. The node's number takes the place of N.
var origins = []string{
	`$v0 = lookup('wrapped::N').unwrap`,
	`$v0 = lookup('encrypted::N')`,
	`$v0 = lookup('ignored::N')`,
	`$v0 = lookup('private::N')`,
	`$v0 = lookup('stored::N')`,
	`$v0 = file('m/ignored/N')`,
	`$v0 = lookup('plain::N') notify { 'later': message => Sensitive($v0) }`,
}

// uses put a derived text, $out, where a report can meet it.
var uses = []string{
	`file { '/a': content => "beside-one\nkey = ${out} beside-two\n" }`,
	`notify { 'n': message => {'beside-one' => [$out, 'beside-two']} }`,
	`exec { "beside-one ${out}": }`,
	`warning("beside-one ${out} beside-two")`,
	`fail("beside-one ${out} beside-two")`,
	`class { 'typed': p => $out }`,
	`wrapper { $out: } $found = lookup("k_${md5($out)}", undef, undef, 1)`,
	`file { '/a': mode => $out }`,
	`if $out == $facts['guess'] { fail($out) } notify { 'n': message => "beside-one ${out}" }`,
	`$e = "/bin/x ${out}" exec { $e: before => File['/a'] } file { '/a': before => Exec[$e] }`,
}

// plantedSite is a repository whose main branch is empty, and whose nodes each send a secret through a chain.
type plantedSite struct {
	dir     string
	secrets []string
	chains  []string
	beside  int // the nodes with public text beside the secret
}

func newPlantedSite(t *testing.T, random *rand.Rand, nodes int) *plantedSite {
	site, files := &plantedSite{dir: t.TempDir()}, map[string]string{}
	run := func(stdin string, args ...string) []byte {
		command := exec.Command(testkit.Need(t, args[0]), args[1:]...)
		command.Dir, command.Stdin = site.dir, strings.NewReader(stdin)
		output, err := command.Output()
		if err != nil {
			t.Fatal(args, err)
		}
		return output
	}
	run("", "openssl", "req", "-x509", "-newkey", "rsa:1024", "-nodes", "-subj", "/", "-keyout", "key.pem", "-out", "certificate.pem")
	manifest := "class typed(Enum[x] $p) {}\ndefine wrapper { notify { \"in ${title}\": } }\n"
	for n := range nodes {
		const alphabet = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789`
		secret := ""
		for range 3 {
			for range 9 {
				secret += string(alphabet[random.IntN(len(alphabet))])
			}
			secret += []string{"", "", " ", `"`, "'", "/", "\n", "é"}[random.IntN(8)]
		}
		secret = strings.TrimSpace(secret)
		quoted, _ := json.Marshal(secret)
		name := fmt.Sprint("n", n)
		code := strings.ReplaceAll(origins[n%len(origins)], "N'", name+"'")
		switch kind := regexp.MustCompile(`'(\w+)[:/]`).FindStringSubmatch(code)[1]; kind {
		case "m":
			files["modules/m/files/ignored/"+name] = secret
		case "encrypted":
			sealed := run(string(run(secret, "openssl", "smime", "-encrypt", "-binary", "-aes256", "-outform", "DER", "certificate.pem")), "openssl", "base64", "-A")
			files["data/encrypted.eyaml"] += fmt.Sprintf("encrypted::%s: ENC[PKCS7,%s]\n", name, bytes.TrimSpace(sealed))
		default:
			files["data/"+kind+".yaml"] += fmt.Sprintf("%s::%s: %s\n", kind, name, quoted)
		}
		steps := random.IntN(4)
		for i := range steps {
			step := strings.NewReplacer("$X", fmt.Sprint("$v", i), "${X}", fmt.Sprintf("${v%d}", i), "@X", fmt.Sprint("@v", i)).Replace(derivations[random.IntN(len(derivations))])
			if strings.Contains(step, "@") {
				step = "inline_template('<%= " + step + " %>')"
			}
			code += fmt.Sprintf("\n  $v%d = %s", i+1, step)
		}
		use := uses[random.IntN(len(uses))]
		if strings.Contains(use, "beside-one") {
			site.beside++
		}
		code += fmt.Sprintf("\n  $out = $v%d\n  if $facts['oracle'] { notify { 'oracle': message => [$out, md5($out)] } } else {\n    %s\n  }", steps, use)
		manifest += fmt.Sprintf("node %s {\n  %s\n}\n", name, code)
		files["nodes.jsonl"] += fmt.Sprintf(`{"certname": %q, "facts": {"guess": %s}}`+"\n", name, quoted)
		site.secrets, site.chains = append(site.secrets, secret), append(site.chains, code)
	}
	files["data/wrapped.yaml"] += "lookup_options: {'^wrapped::': {convert_to: Sensitive}}\n"
	files[".gitignore"] = "data/ignored.yaml\nmodules/m/files/ignored/\n"
	files["hiera.yaml"] = `{version: 5, hierarchy: [{name: a, paths: [wrapped.yaml, ignored.yaml, private.yaml, plain.yaml]},
		{name: b, lookup_key: eyaml_lookup_key, path: encrypted.eyaml, options: {pkcs7_private_key: $HOME_DIR/key.pem, pkcs7_public_key: $HOME_DIR/certificate.pem}},
		{name: c, lookup_key: "m::store", uri: "store://secrets", options: {file: $HOME_DIR/data/stored.yaml}}]}`
	files["hiera.yaml"] = strings.ReplaceAll(files["hiera.yaml"], "\t", " ")
	files["modules/m/lib/puppet/functions/m/store.rb"] = `Puppet::Functions.create_function(:'m::store') do
		def store(key, options, context)
			YAML.safe_load(File.read(options['file']))[key] || context.not_found
		end
	end`
	files["manifests/site.pp"] = "node default { notify { 'before': } }\n"
	plant(t, site.dir, files)
	run("", "git", "init", "-q", "-b", "main")
	run("", "git", "add", "-A")
	run("", "git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "first")
	plant(t, site.dir, map[string]string{"manifests/site.pp": manifest})
	return site
}

// dispatch returns all that a command printed, whether or not nodes failed.
func (s *plantedSite) dispatch(t *testing.T, args ...string) string {
	command := exec.CommandContext(t.Context(), "dispatcher", append(args, "--facts", "nodes.jsonl", "--private", "data/private.yaml", "--eyaml", "decrypt", "--quiet")...)
	command.Dir = s.dir
	output, err := command.CombinedOutput()
	if status := command.ProcessState.ExitCode(); status != 0 && status != 1 {
		t.Fatalf("%v: %v\n%.3000s", args, err, output)
	}
	return string(output)
}

// pieces returns, for each run of eight letters or digits in a secret or in what was made of it, the node that has it.
func (s *plantedSite) pieces(t *testing.T, engine []string) map[string]int {
	out, pieces := t.TempDir(), map[string]int{}
	report := s.dispatch(t, slices.Concat([]string{"compile", "--fact", "oracle=true", "--out", out}, engine)...)
	for n, secret := range s.secrets {
		packed, err := os.ReadFile(filepath.Join(out, fmt.Sprint("n", n, ".msgpack")))
		if err != nil {
			t.Fatalf("%s\ndoes not compile:\n%.3000s", s.chains[n], report)
		}
		compiled, err := catalog.Decode(packed)
		if err != nil {
			t.Fatal(err)
		}
		derived, _ := compiled.Resource("Notify", "oracle").Parameters.Get("message")
		for piece := range piecesOf(fmt.Sprint(secret, " ", derived)) {
			// Digits alone may be a time, and few different characters a padding.
			if strings.Trim(piece, "0123456789") != "" && len(slices.Compact(slices.Sorted(slices.Values([]byte(piece))))) > 5 {
				pieces[piece] = n
			}
		}
	}
	return pieces
}

var alphanumeric = regexp.MustCompile(`[A-Za-z0-9]{8,}`)

func piecesOf(text string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for _, word := range alphanumeric.FindAllString(text, -1) {
			for i := range len(word) - 7 {
				if !yield(word[i : i+8]) {
					return
				}
			}
		}
	}
}

var spanIdentifier = regexp.MustCompile(`"(trace|span|parentSpan)Id":"\w+"`)

func TestPlantedSecretsReachNoOutput(t *testing.T) {
	t.Run("native", func(t *testing.T) {
		t.Parallel()
		site := newPlantedSite(t, rand.New(rand.NewPCG(*secretSeed, 1)), *secretChains)
		commands := [][]string{
			{"check", "--report", "junit"}, {"trace", "--report", "json"},
			{"trace", "--node", "n1", "--explain", "encrypted::n1"}, {"trace", "--node", "n2", "--explain", "ignored::n2"},
		}
		for _, format := range []string{"text", "markdown", "html"} {
			commands = append(commands, []string{"diff", "--from", "main", "--report", format})
		}
		site.search(t, []string{"--engine", "native"}, commands)
	})
	t.Run("Puppet", func(t *testing.T) {
		t.Parallel()
		site := newPlantedSite(t, rand.New(rand.NewPCG(*secretSeed, 2)), max(*secretChains/6, len(origins)))
		site.search(t, []string{"--engine", "puppet", "--puppet", needPuppet(t, "7"), "--puppet-jobs", "2", "--jobs", "1"}, nil)
	})
}

func (s *plantedSite) search(t *testing.T, engine []string, more [][]string) {
	isNative := more != nil
	// The engines agree, and the native one is the quicker to ask.
	pieces, kept := s.pieces(t, []string{"--engine", "native"}), t.TempDir()
	leaks := func(output string) (nodes []int) {
		for piece := range piecesOf(spanIdentifier.ReplaceAllString(output, "")) {
			if n, found := pieces[piece]; found && !slices.Contains(nodes, n) {
				nodes = append(nodes, n)
			}
		}
		return nodes
	}
	wantHidden := func(where, output string) {
		for _, n := range leaks(output) {
			t.Errorf("%s shows the secret %q of\n  %s", where, s.secrets[n], s.chains[n])
		}
	}
	diff := slices.Concat([]string{"diff", "--from", "main", "--report", "json"}, engine)
	report := s.dispatch(t, diff...)
	wantHidden("the diff", report)
	var summary struct {
		Errors, Warnings, Changes []json.RawMessage
	}
	if err := json.Unmarshal([]byte(report), &summary); err != nil {
		t.Fatalf("%v\n%.2000s", err, report)
	}
	beside := map[string]bool{}
	for _, entry := range slices.Concat(summary.Errors, summary.Warnings, summary.Changes) {
		var group struct{ Nodes []string }
		if json.Unmarshal(entry, &group) == nil && bytes.Contains(entry, []byte("beside-one")) {
			for _, node := range group.Nodes {
				beside[node] = true
			}
		}
	}
	// An error that only the true secret gives is hidden whole.
	if guessed := strings.Count(strings.Join(s.chains, ""), "'guess'"); len(beside) < s.beside-guessed {
		t.Errorf("the text beside a secret shows on %d nodes of %d:\n%.6000s", len(beside), s.beside, report)
	}
	if !isNative {
		return
	}
	if shown := leaks(s.dispatch(t, append(diff, "--show-values")...)); len(shown) < len(s.secrets)*3/4 {
		t.Errorf("with --show-values the search finds only %d secrets of %d", len(shown), len(s.secrets))
	}
	more = append(more, []string{"compile", "--out", kept, "--trace", kept + "/spans.log", "--trace-level", "all"})
	for _, command := range more {
		wantHidden(strings.Join(command, " "), s.dispatch(t, slices.Concat(command, engine)...))
	}
	failures, _ := filepath.Glob(kept + "/*.error")
	for _, file := range append(failures, kept+"/spans.log") {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		wantHidden(filepath.Base(file), string(content))
	}
}
