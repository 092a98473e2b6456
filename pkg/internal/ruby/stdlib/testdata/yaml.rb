[nil, "", "a", 1, 1.5, 1e20, 0.0 / 0, -1.0 / 0, true, :a, :"", :"a: b", [], {}, "a\nb", "a\n\n\n", "a\n", "<<"].map(&:to_yaml)
#=> ["---\n", "--- ''\n", "--- a\n", "--- 1\n", "--- 1.5\n", "--- 1.0e+20\n", "--- .nan\n", "--- -.inf\n", "--- true\n", "--- :a\n", "--- !ruby/symbol\n", "--- ! ':a: b'\n", "--- []\n", "--- {}\n", "--- |-\n  a\n  b\n", "--- |+\n  a\n\n\n...\n", "--- 'a\n\n  '\n", "--- !!str '<<'\n"]
{"a" => [1, [2, []], {"b" => nil, "c" => {}}], nil => 1, [1] => {2 => 3}, {} => [], "k" * 130 => [1], "a\nb" => {1 => 2}}.to_yaml
#=> "---\na:\n- 1\n- - 2\n  - []\n- b:\n  c: {}\n! '': 1\n? - 1\n: 2: 3\n{}: []\n? kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk\n: - 1\n? |-\n  a\n  b\n: 1: 2\n"
a = [1]; h = {}; s = "x"; {"h" => h, "a" => a, "b" => a, "i" => h, "s" => [s, s], "l" => [a], a => 1}.to_yaml
#=> "---\nh: &2 {}\na: &1\n- 1\nb: *1\ni: *2\ns:\n- x\n- x\nl:\n- *1\n*1 : 1\n"
a = []; a << a; a.to_yaml
#=> "--- &1\n- *1\n"
{"a" => {"b" => [{"c" => " x\ny"}]}}.to_yaml(indentation: 4)
#=> "---\na:\n    b:\n    -   c: |4-\n             x\n            y\n"
YAML.dump({"a" => "word " * 30 + "end"}, line_width: 20)
#=> "---\na: >-\n  word word word word\n  word word word word\n  word word word word\n  word word word word\n  word word word word\n  word word word word\n  word word word word\n  word word end\n"
YAML.dump({"a" => "word " * 30 + "end"}, line_width: -1)
#=> "---\na: word word word word word word word word word word word word word word word word word word word word word word word word word word word word word word end\n"
YAML.dump([1], header: true)
#=> "%YAML 1.1\n---\n- 1\n"
YAML.dump([1], line_width: -2)
#=> raises ArgumentError
[YAML.dump_stream(1, nil, "a\n\n\n", [2])]
#=> ["--- 1\n---\n--- |+\n  a\n\n\n---\n- 2\n"]
["\xff".b, /a/i, Time.utc(2020, 1, 2), Time.new(2020, 1, 2, 3, 4, 5, "+01:00"), Date.new(2020, 1, 2)].to_yaml
#=> "---\n- !binary |-\n  /w==\n- !ruby/regexp /a/i\n- 2020-01-02 00:00:00.000000000 Z\n- 2020-01-02 03:04:05.000000000 +01:00\n- 2020-01-02\n"
d = Date.new(2020, 1, 2); [d, d].to_yaml
#=> "---\n- 2020-01-02\n- 2020-01-02\n"
"\xff".to_yaml
#=> raises ArgumentError
Set[1].to_yaml # declines
YAML.load("a: [1, 0x10, 1.5, yes, ~, :b, '1']\n? [c]\n: d")
#=> raises Psych::SyntaxError
[YAML.load(""), YAML.safe_load(""), YAML.unsafe_load(""), YAML.load("", fallback: {})]
#=> [nil, nil, false, {}]
YAML.safe_load(":a")
#=> raises Psych::DisallowedClass
YAML.load("2020-01-02")
#=> raises Psych::DisallowedClass
YAML.safe_load("[2020-01-02, :a, 2020-01-02 03:04:05 Z]", permitted_classes: [Date, Symbol, Time])
#=> raises Psych::SyntaxError
YAML.load("[&a [1], *a]")
#=> raises Psych::BadAlias
YAML.load("[&a [1], *a]", aliases: true).then { |a| a[0].equal?(a[1]) }
#=> true
YAML.safe_load("a: {b: c}", symbolize_names: true)
#=> {:a=>{:b=>"c"}}
YAML.safe_load("a", [Symbol])
#=> raises ArgumentError
YAML.load("a: [")
#=> raises Psych::SyntaxError
YAML.load(nil)
#=> raises TypeError
YAML.load_stream("--- 1\n--- :a\n")
#=> [1, :a]
["/a/b/im", "//", "/a/\n"].map { |text| YAML.unsafe_load("!ruby/regexp #{text.inspect}") }
#=> [/a\/b/mi, //, /a/]
