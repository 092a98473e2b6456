package syntax_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/ruby/syntax"
)

var corpus = flag.String("corpus", "", "compare every Ruby file in this folder, not a sample of Ruby's own library")

// outlineInRuby prints the words that outline describes, from Ruby's own tree.
const outlineInRuby = `
Node = RubyVM::AbstractSyntaxTree::Node
def callee(n) = case n&.type
  when :CALL, :QCALL, :OPCALL then n.children[1]
  when :FCALL, :VCALL then n.children[0]
  when :ITER then callee(n.children[0])
  when :BEGIN then callee(n.children[0])
end
def named(n) = callee(n).to_s[/\A[a-z_]\w*[?!]?\z/]
def walk(n, words, block = false)
  return unless Node === n
  if n.type != :ITER && n.type != :BEGIN && (name = named(n))
    receiver, args = %i[FCALL VCALL].include?(n.type) ? [nil, n.children[1]] : n.children.values_at(0, 2)
    last = args.children[-2] if args&.type == :LIST
    text = last.children[0].unpack1("H*") if last&.type == :STR
    words << "#{named(receiver)}.#{name}(#{args&.type == :LIST ? args.children.size - 1 : 0},#{named(last)}#{text})#{block}"
  end
  n.children.each_with_index { |child, i| walk(child, words, n.type == :ITER && i == 0) }
  words
end
inputs.each do |s|
  puts walk(RubyVM::AbstractSyntaxTree.parse(s), []).sort.join(" ")
rescue SyntaxError
  puts "?"
end`

var plainName = regexp.MustCompile(`\A[a-z_]\w*[?!]?\z`)

func named(node syntax.Node) string {
	if call, ok := node.(*syntax.Call); ok && plainName.MatchString(call.Name) {
		return call.Name
	}
	return ""
}

// outline gives a word for each call: its receiver, name, number of arguments, last argument and block.
func outline(v reflect.Value, targets map[syntax.Node]bool, words []string) []string {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() || v.Type() == reflect.TypeFor[*syntax.Scope]() {
			return words
		}
		if v.Kind() == reflect.Pointer {
			words = describe(v.Interface(), targets, words)
		}
		return outline(v.Elem(), targets, words)
	case reflect.Slice:
		for i := range v.Len() {
			words = outline(v.Index(i), targets, words)
		}
	case reflect.Struct:
		for field, child := range v.Fields() {
			if node, ok := reflect.TypeAssert[syntax.Node](exported(field, child)); ok && field.Name == "Target" {
				targets[node] = true
			}
			words = outline(exported(field, child), targets, words)
		}
	}
	return words
}

func exported(field reflect.StructField, v reflect.Value) reflect.Value {
	if !field.IsExported() {
		return reflect.ValueOf(0)
	}
	return v
}

func describe(node any, targets map[syntax.Node]bool, words []string) []string {
	if list, ok := node.(*syntax.Targets); ok {
		for _, target := range list.List {
			targets[target] = true
		}
	}
	call, ok := node.(*syntax.Call)
	if !ok || named(call) == "" || targets[call] {
		return words
	}
	count, last := len(call.Args), ""
	if call.BlockArg != nil || slices.ContainsFunc(call.Args, func(arg syntax.Node) bool { _, is := arg.(*syntax.Splat); return is }) {
		count = 0
	}
	if count > 0 {
		last = named(call.Args[count-1])
		if text, ok := call.Args[count-1].(*syntax.Str); ok {
			last = fmt.Sprintf("%x", text.Value)
		}
	}
	return append(words, fmt.Sprintf("%s.%s(%d,%s)%v", named(call.Recv), call.Name, count, last, call.Block != nil))
}

func TestCallsBindAsInRuby(t *testing.T) {
	folder, every := *corpus, 1
	if folder == "" {
		folder, every = askRuby(t, `puts RbConfig::CONFIG["rubylibdir"]`, []string{"x"})[0], 10
	}
	var files, sources []string
	count := 0
	err := filepath.WalkDir(folder, func(file string, _ fs.DirEntry, err error) error {
		count++
		if strings.HasSuffix(file, ".rb") && count%every == 0 {
			// Ruby's tree has a string for __FILE__, and for "#{'a'}".
			if text, _ := os.ReadFile(file); !strings.ContainsAny(string(text), "\x00") && !regexp.MustCompile(`__FILE__|#\{\s*['"]`).Match(text) {
				files, sources = append(files, file), append(sources, string(text))
			}
		}
		return err
	})
	if err != nil || len(files) < 20 {
		t.Fatalf("found %d files in %s: %v", len(files), folder, err)
	}
	for i, answer := range askRuby(t, outlineInRuby, sources) {
		file, err := syntax.Parse(sources[i])
		if err != nil {
			if answer != "?" && !err.(*syntax.Error).Unsupported {
				t.Errorf("%s: %v", files[i], err)
			}
			continue
		}
		got, want := outline(reflect.ValueOf(file), map[syntax.Node]bool{}, nil), strings.Fields(answer)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			only := func(a, b []string) []string {
				return slices.DeleteFunc(slices.Clone(a), func(word string) bool { return slices.Contains(b, word) })
			}
			t.Errorf("%s\n only ours: %.100s\n only Ruby's: %.100s", files[i], only(got, want), only(want, got))
		}
	}
}
