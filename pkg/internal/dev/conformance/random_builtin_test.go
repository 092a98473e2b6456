package conformance

import (
	"fmt"
	"regexp"
	"testing"
)

// builtinCalls have a placeholder for each argument, whose kind is a key of builtinArguments.
var builtinCalls = []string{
	"empty(ANY)", "length(ANY)", "size(TEXT)", "keys(HASH)", "values(HASH)", "flatten(ANY, LIST)", "join(LIST, TEXT)", "join([ANY, ANY])",
	"dig(HASH, KEY, KEY)", "dig(LIST, KEY)", "get(HASH, PATH, ANY)", "get(ANY, PATH)", `getvar("facts.${PATH}", ANY)`, "getvar(TEXT, 1)",
	"get(HASH, PATH) |$e| { [$e.msg, $e.kind, $e.issue_code, $e.details] }",
	"upcase(ANY)", "downcase(TEXT)", "downcase(HASH)", "capitalize(TEXT)", "capitalize(ANY)", "camelcase(TEXT)", "chomp(TEXT)", "chop(TEXT)",
	"strip(TEXT)", "lstrip(TEXT)", "rstrip([TEXT, 1])", "shellquote(TEXT, [TEXT])", "shellquote(ANY)",
	"split(TEXT, PATTERN)", "match(TEXT, PATTERN)", "match([TEXT, TEXT], [PATTERN, PATTERN])", "match(TEXT, ANY)",
	"regsubst(TEXT, PATTERN, REPLACEMENT)", "regsubst([TEXT], PATTERN, REPLACEMENT, FLAGS)",
	"versioncmp(VERSION, VERSION)", "versioncmp(VERSION, VERSION, true)",
	"md5(ANY)", "sha1(TEXT)", "sha256(TEXT)", "digest(TEXT)", "fqdn_rand(LIMIT)", "fqdn_rand(LIMIT, ANY)", "fqdn_rand(LIMIT, TEXT, ANY)",
	"unwrap(ANY)", "call('join', LIST)", "call(Deferred('flatten', [ANY, Deferred('$top', [])]))", "find_file(ANY)", "module_directory(ANY)",
}

var builtinArguments = map[string][]string{
	"TEXT": {"''", "'a'", "'a b  c '", "' ab_cd__éß'", `"x\r\n"`, `"\tA.b,c\n\n"`, `"it's \$1"`, `'say "hi"!'`, "'top'", "'ǆ İ'", "'a,b,,'", `'\\'`},
	"LIST": {"[]", "[ANY]", "[ANY, ANY]", "[TEXT, [TEXT, []], undef]"},
	"HASH": {"{}", "{'a' => ANY}", "{'a' => {'b' => ANY}, 1 => LIST}", "{'a' => LIST, 'a.b' => 'B', 'A' => undef}"},
	"ANY": {"TEXT", "TEXT", "TEXT", "LIST", "HASH", "undef", "default", "true", "false", "0", "-7", "1.5", "1e20", "/a.b/", "File['x']", "Integer[1, 2]",
		"Sensitive('')", "Binary('YQ==')", "Pattern[/b/, /a/]"},
	"KEY":         {"'a'", "'b'", "0", "1", "-1", "undef"},
	"PATH":        {"''", "'a'", "'a.b'", "'a.0'", "'1.-1'", `'"a.b"'`, `' a . b'`, "'a..b'", "'a.b.c'", "'os.family'", "'tiers.1'", "'0'"},
	"PATTERN":     {"''", "' '", "','", "'.'", "'(a)|(b)'", `'\s*'`, "/^/", "/(?<n>[A-Z])/", `/\b/`, "/,+$/", "Regexp[/a./]", "'A'"},
	"REPLACEMENT": {"''", "'-'", `'<\0\1>'`, `'\k<n>'`, `'\\\\'`, "{'a' => '1', ',' => ';'}"},
	"FLAGS":       {"'G'", "'G'", "''", "'GI'", "'EM'", "undef"},
	"VERSION":     {"'1'", "'1.0'", "'1.00'", "'10'", "'1.10'", "'1.9'", "'1.09'", "'1-2'", "'1.0-rc1'", "'1.0-RC1'", "'1.0a'", "'1.0~b'", "''", "'0'", "'1-'", "'2:1'"},
	"LIMIT":       {"1", "60", "'30'", "9.9", "4294967297", "0"},
}

var builtinPlaceholder = regexp.MustCompile(`TEXT|LIST|HASH|ANY|KEY|PATH|PATTERN|REPLACEMENT|FLAGS|VERSION|LIMIT`)

// TestRandomBuiltins calls the functions for text and data with odd arguments.
func TestRandomBuiltins(t *testing.T) {
	e := newRandomEnvironment()
	for i := range *randomNodes {
		call := e.pick(builtinCalls...)
		for builtinPlaceholder.MatchString(call) {
			call = builtinPlaceholder.ReplaceAllStringFunc(call, func(kind string) string { return e.pick(builtinArguments[kind]...) })
		}
		e.addNode(fmt.Sprint("m", i), "", "notify { 'result': message => String(["+call+"], '%p') }")
	}
	e.compare(t)
}
