JSON.generate({"a" => [1, 2.5, nil, true], b: {c: :d}, 3 => 10**30, nil => 1e20})
#=> "{\"a\":[1,2.5,null,true],\"b\":{\"c\":\"d\"},\"3\":1000000000000000000000000000000,\"\":1.0e+20}"
JSON.pretty_generate({"a" => [1, {"b" => []}], "c" => {}, "d" => [[]]})
#=> "{\n  \"a\": [\n    1,\n    {\n      \"b\": [\n\n      ]\n    }\n  ],\n  \"c\": {\n  },\n  \"d\": [\n    [\n\n    ]\n  ]\n}"
[JSON.pretty_generate([]), JSON.pretty_generate({}), JSON.pretty_generate("a"), JSON.generate(nil)]
#=> ["[\n\n]", "{\n}", "\"a\"", "null"]
JSON.pretty_generate({"a" => [1]}, indent: "\t", space: "", space_before: " ", array_nl: "")
#=> "{\n\t\"a\" :[\t\t1\t]\n}"
JSON.pretty_generate({"a" => [1]}, {"indent" => "    "})
#=> "{\n  \"a\": [\n    1\n  ]\n}"
JSON.pretty_generate({"a" => [1]}, {indent: nil, max_nesting: 1})
#=> raises JSON::NestingError
JSON.pretty_generate({"a" => [1]}, {indent: nil})
#=> "{\n  \"a\": [\n    1\n  ]\n}"
JSON.pretty_generate({"a" => [1]}, nil)
#=> "{\n  \"a\": [\n    1\n  ]\n}"
JSON.generate({"a" => [1]}, object_nl: "\n", indent: " ")
#=> "{\n \"a\":[  1]\n}"
"a\"\\/\b\f\n\r\t\e\x7f\u00e9\u2028\u{1f600}".to_json
#=> "\"a\\\"\\\\/\\b\\f\\n\\r\\t\\u001b\u007Fé\u2028😀\""
JSON.generate("/\u00e9\u{1f600}", ascii_only: true, escape_slash: true)
#=> "\"\\/\\u00e9\\ud83d\\ude00\""
"\xff".to_json
#=> raises JSON::GeneratorError
"\xc3\xa9".b.to_json # declines
JSON.generate(0.0 / 0)
#=> raises JSON::GeneratorError
[JSON.generate([1.0 / 0], allow_nan: true), JSON.dump(0.0 / 0), JSON.dump("a" => 1)]
#=> ["[Infinity]", "NaN", "{\"a\":1}"]
[:a, 1..2, /x/, Set[1], IPAddr.new("10.0.0.1"), Time.utc(2020, 1, 2), Date.new(2020, 1, 2), String].to_json
#=> "[\"a\",\"1..2\",\"(?-mix:x)\",\"#<Set: {1}>\",\"10.0.0.1\",\"2020-01-02 00:00:00 UTC\",\"2020-01-02\",\"String\"]"
class Point; def to_json(*args) = {x: [1]}.to_json(*args); end; JSON.pretty_generate([Point.new])
#=> "[\n  {\n    \"x\": [\n      1\n    ]\n  }\n]"
a = []; a << a; a.to_json
#=> raises JSON::NestingError
JSON.parse(' {"a": [1, -0, 2.50, 1e3, -1E-2, 123456789012345678901234567890], "a": {"b": null}, "c": [true, false, 1.5]} ')
#=> {"a"=>{"b"=>nil}, "c"=>[true, false, 1.5]}
JSON.parse('[1, -0, 2.50, 1e3, -1E-2, 123456789012345678901234567890]')
#=> [1, 0, 2.5, 1000.0, -0.01, 123456789012345678901234567890]
JSON.parse('"\u00e9\ud83d\ude00\/\q\n\u0000"').bytes
#=> [195, 169, 240, 159, 152, 128, 47, 113, 10, 0]
JSON.parse("/* a */ [1, // b\n 2] /* c */")
#=> [1, 2]
JSON.parse('{"a": {"b": 1}}', symbolize_names: true)
#=> {:a=>{:b=>1}}
JSON.parse('["a"]', freeze: true).then { |a| [a.frozen?, a[0].frozen?] }
#=> [true, true]
["", " ", "01", "-", "2.", ".5", "+1", "[1,]", '{"a":1,}', "{a:1}", "'a'", "NaN", "nul", "1 2", "\"a\nb\"", "\"a\tb\"", '"\u12"', "[1] // c", "[1] /* c", "1e", "-01", "2", "truex"].map { |t| JSON.parse(t) rescue $!.class }
#=> [JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, JSON::ParserError, 2, JSON::ParserError]
JSON.parse(nil)
#=> raises TypeError
JSON.parse("[" * 101 + "]" * 101)
#=> raises JSON::NestingError
JSON.parse("[" * 101 + "]" * 101, max_nesting: false).flatten
#=> []
[JSON.load(""), JSON.load(nil), JSON.load("[NaN]"), JSON.load(StringIO.new("2")), JSON["[1]"], JSON([1])]
#=> [nil, nil, [NaN], 2, [1], "[1]"]
JSON.parse("{}", object_class: OpenStruct) # declines
