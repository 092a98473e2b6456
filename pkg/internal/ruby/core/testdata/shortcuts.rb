def last(*a) = a; kept = (1..3).map { |i| [Array[i, i], last(i), { i => i }.values_at(i, 0), Array("a#{i}")] }; [1, 2].zip([3, 4]); kept
#=> [[[1, 1], [1], [1, nil], ["a1"]], [[2, 2], [2], [2, nil], ["a2"]], [[3, 3], [3], [3, nil], ["a3"]]]
e = [1, 2, 3].each_slice(2); f = [4].to_enum(:cycle, 2); g = Enumerator.produce(1) { |n| n + 1 }; h = [1, 5, 2].slice_before(5); i = [1].each + [7]; [9].push(8, 7, 6); [e.to_a, f.to_a, g.take(2), h.to_a, i.to_a]
#=> [[[1, 2], [3]], [4, 4], [1, 2], [[1], [5, 2]], [1, 7]]
def pairs; yield 1, 2; yield 3, 4; end; to_enum(:pairs).to_a
#=> [[1, 2], [3, 4]]
a, *b = 1, 2, 3; c, *d = 4, 5, 6; [a, b, c, d]
#=> [1, [2, 3], 4, [5, 6]]
def deep(n, a, b) = n.zero? ? [a, b] : [a].push(b, deep(n - 1, b, a), n).flatten; deep(40, :a, :b).last(5)
#=> [36, 37, 38, 39, 40]
[1].push(2, ([3].push(4, raise("x")) rescue 5), 6)
#=> [1, 2, 5, 6]
def all(*a) = a; all(*1..9, all(*%w[a b c d e f g]), *[0]).flatten.size
#=> 17
h = { 1 => 1 }; h[[1].first(1)[0]] += [2, 3].fetch(5, 4); h[2] ||= [].push(7); h
#=> {1=>5, 2=>[7]}
["ab", [1, 2], 5, { 0 => 3 }, :xy, "cd", [4]].map { |v| v[0] }
#=> ["a", 1, 1, 3, "x", "c", 4]
[[1], [1, 2], [], [1, 2, 3]].map { |a| "abc".slice(*a) rescue $!.class }
#=> ["b", "bc", ArgumentError, ArgumentError]
[1, "a", nil].map { |v| v.puts rescue $!.class }
#=> [NoMethodError, NoMethodError, NoMethodError]
s = "a"; def s.shout = "A"; [s, "b"].map { |v| v.shout rescue $!.class }
#=> ["A", NoMethodError]
class Never; def ! = :not; def nil? = :maybe; def ==(o) = :same; end; [nil, false, true, 0, "", Never.new, Never].map { |v| [!v, v.nil?] }
#=> [[true, true], [true, false], [false, false], [false, false], [false, false], [:not, :maybe], [false, false]]
top = 2**63 - 1; low = -2**63; [[top, 1], [low, 1], [low, -1], [0, low], [-7, 2], [7, -2], [3, 0.5], [5, 5]].map { |a, b| [a + b, a - b, a % b, a < b, a <= b, a > b, a >= b, a == b, a != b] }
#=> [[9223372036854775808, 9223372036854775806, 0, false, false, true, true, false, true], [-9223372036854775807, -9223372036854775809, 0, true, true, false, false, false, true], [-9223372036854775809, -9223372036854775807, 0, true, true, false, false, false, true], [-9223372036854775808, 9223372036854775808, 0, false, false, true, true, false, true], [-5, -9, 1, true, true, false, false, false, true], [5, 9, -1, false, false, true, true, false, true], [3.5, 2.5, 0.0, false, false, true, true, false, true], [10, 0, 0, false, true, false, true, true, false]]
a = 1; b = 0; a % b
#=> raises ZeroDivisionError
a = [1, 2]; [0, 1, 2, -1, -3, 1.9].map { |i| a[i] }
#=> [1, 2, nil, 2, nil, 2]
[["é", "é".b], ["a", "a".b], ["a", :a], ["a", "b"]].map { |a, b| [a == b, a != b] }
#=> [[false, true], [true, false], [false, true], [false, true]]
["abc", "éa", "aé", "", "é".b].map { |s| [s[0], s[1], s[3], s[-1], s[0]&.encoding] }
#=> [["a", "b", nil, "c", #<Encoding:UTF-8>], ["é", "a", nil, "a", #<Encoding:UTF-8>], ["a", "é", nil, "é", #<Encoding:UTF-8>], [nil, nil, nil, nil, nil], ["\xC3", "\xA9", nil, "\xA9", #<Encoding:ASCII-8BIT>]]
2.times.map { s = "a" + "b"; t = "x".sub("y", "z"); u = "x".sub("x", "z"); v = ["q"].join(","); w = "abc"["b"]; [s, t, u, v, w].map { |r| r << "!" } }
#=> [["ab!", "x!", "z!", "q!", "b!"], ["ab!", "x!", "z!", "q!", "b!"]]
def keep(s) = s << "!"; o = Object.new; def o.include?(s) = s << "?"; 2.times.map { [keep("a"), o.include?("b"), {}.fetch("k", "d") << "."] }
#=> [["a!", "b?", "d."], ["a!", "b?", "d."]]
es = %w[a b].map { |x| "ab".gsub(/#{x}/) }; "c" =~ /#{es.size}/; es.map(&:to_a)
#=> [["a"], ["b"]]
ms = %w[a b].map { |x| "ab".match(/#{x}/) }; ms.map { |m| [m.regexp, m[0], m.pre_match] }
#=> [[/a/, "a", ""], [/b/, "b", "a"]]
a, b = %w[a a].map { |x| /#{x}/ }; [a.equal?(b), a == b, a.frozen?]
#=> [false, true, true]
x = "a"; y = "b"; "ab".sub(/#{x}/, "ab".sub(/#{y}/, "-"))
#=> "a-b"
x = "a"; ["A" =~ /#{x}/, "A" =~ /#{x}/i, "A" =~ /#{x}/, /#{x}/i.options, /#{x}/.options]
#=> [nil, 0, nil, 1, 0]
x = "("; "a" =~ /#{x}/
#=> raises RegexpError
"ab" =~ /(a)/; first = $~; "cd" =~ /(d)/; [first[1], first.pre_match, $1, $~.equal?($~), $~.equal?(first)]
#=> ["a", "", "d", true, false]
"ab" =~ /(a)/; m = $~; "x" =~ /y/; before = [$~, $1]; $~ = m; [before, $1, $2, $~.equal?(m)]
#=> [[nil, nil], "a", nil, true]
def matching(s) = s =~ /(.)/; def fresh = [$~, $1]; matching("a"); fresh
#=> [nil, nil]
"abcde" =~ /(a)(b)(c)(d)(e)/; long = $5; "z" =~ /(z)/; [long, $1, $2, $~.to_a]
#=> ["e", "z", nil, ["z", "z"]]
["a1b2".gsub(/[a-z](\d)/) { d = $1; "zz" =~ /(z)z/; d + $1 }, $~[0], $1]
#=> ["1z2z", "b2", "2"]
"ab" =~ /(b)/; [%w[x y].grep(/(x)/), $1, $~.pre_match]
#=> [["x"], "b", "a"]
all = []; "a1b2".scan(/(\w)\d/) { all << $~ }; all.map { |m| [m[1], m.begin(0)] }
#=> [["a", 0], ["b", 2]]
["a$b$".sub("$", '\$'), $`, $', $~.regexp, "a$b$".gsub("$", "-"), $`, "a".sub("b", "c"), $~, "aaa".gsub("aa", "b"), $']
#=> ["a\\$b$", "a", "b$", /\$/, "a-b-", "a$b", "a", nil, "ba", "a"]
['\0\0', '\\\\0', '\q\0', 'x\\', '\k', '\\\\', '\&', '\`\\\'', '\1', '\q\\\\'].map { |t| ["abc".sub("b", t), "abc".sub(/(b)/, t)] }
#=> [["abbc", "abbc"], ["a\\0c", "a\\0c"], ["a\\qbc", "a\\qbc"], ["ax\\c", "ax\\c"], ["a\\kc", "a\\kc"], ["a\\c", "a\\c"], ["abc", "abc"], ["aacc", "aacc"], ["ac", "abc"], ["a\\q\\c", "a\\q\\c"]]
["ab".b.sub("a", "é"), "é".sub("é", "a".b), "a".sub("a", "\xff".b), "a\xff".sub("a", "b")].map { |s| [s.bytes, s.encoding] }
#=> [[[195, 169, 98], #<Encoding:UTF-8>], [[97], #<Encoding:UTF-8>], [[255], #<Encoding:ASCII-8BIT>], [[98, 255], #<Encoding:UTF-8>]]
s = +"a"; t = "#{s}-#{s << "long tail"}"; u = "#{s}"; u << "!"; [t, s, u]
#=> ["along tail-along tail", "along tail", "along tail!"]
(1..3).map { |i| [i].map { |j| [j].map { -> { [i, j] } } } }.flatten.map(&:call)
#=> [[1, 1], [2, 2], [3, 3]]
def counter(n) = [1].map { proc { n += 1 } }[0]; a = counter(0); b = counter(10); [1].each { [2].each {} }; [a.(), b.(), a.()]
#=> [1, 11, 2]
def bound(n) = [1].map { |k| binding }[0]; a = bound(1); b = bound(2); [a.local_variable_get(:n), b.eval("n + k")]
#=> [1, 3]
def sent(n) = send(:binding); a = sent(1); sent(2); a.local_variable_get(:n)
#=> 1
def twice(a) = [a.map { |x| x + 1 }, a.select { |x| x > 1 }, a.each_slice(1).map { |x| x }]; [twice([1, 2]), twice([3])]
#=> [[[2, 3], [2], [[1], [2]]], [[4], [3], [[3]]]]
class Holder; include Enumerable; attr_reader :held; def each(&b) = @held = b; end; def give(h, n) = h.each { n }; h = Holder.new; give(h, 1); give([], 2); h.held.call
#=> 1
class Again; attr_reader :b; def each(&b) = (@b = b; b.call(1)); end; seen = []; g = Again.new; for i in g do [10, 20].each { |n| seen << n; next unless i == 1; g.b.call(2) }; [0].each { seen << :end } end; seen
#=> [10, 10, 20, :end, 20, :end]
def search(a) = (a.each { |x| [x].each { return x if x > 1 } }; nil); [search([1, 2]), search([0]), search([5])]
#=> [2, nil, 5]
module Own; String = 1; def self.read = [String, ::String, Array]; end; [Own.read, String]
#=> [[1, String, Array], String]
class Late; def read = Hash; end; before = Late.new.read; module Mix; Hash = 2; end; Late.include(Mix); [before.name, Late.new.instance_eval("Hash"), Hash]
#=> ["Hash", 2, Hash]
class Base; Comparable = 3; end; class Derived < Base; def read = Comparable; end; [Derived.new.read, Encoding::UTF_8, Float::INFINITY]
#=> [3, #<Encoding:UTF-8>, Infinity]
class Picky; def self.===(v) = v == 1; end; [1, {}, [], 2].map { |v| case v when Picky then :picky when Hash then :hash when Array then :array end }
#=> [:picky, :hash, :array, nil]
a = (1..40).to_a; a += [41]; b = a + [42]; c = a + [43]; a[0] = :a; b[1] = :b; c.shift; a << :end; [a, b, c].map { |x| [x.first(2), x.last(2), x.size] }
#=> [[[:a, 2], [41, :end], 42], [[1, :b], [41, 42], 42], [[2, 3], [41, 43], 41]]
a = (1..40).to_a; a += [0]; b = a + [1]; b << 2; c = b + []; b << 3; c << 4; c.unshift(5); a.pop; a << 6; b.sort!; [a, b, c].map { |x| [x.first(2), x.last(3)] }
#=> [[[1, 2], [39, 40, 6]], [[0, 1], [38, 39, 40]], [[5, 1], [1, 2, 4]]]
a = (1..40).to_a; a += [0]; a.shift; b = a + [1]; a.unshift(:a); b.unshift(:b); d = b + b; b.clear; [a.first(2), d.first(2), d.last(2), d.size, (a.freeze + [1]).frozen?]
#=> [[:a, 2], [:b, 2], [0, 1], 84, false]
h = {}; 300.times { |i| h["k#{i}"] = h[i] = h[[i]] = i }; 150.times { |i| h.delete(i) }; [h.size, h["k299"], h[149], h[150], h[[7]], h["k300"]]
#=> [750, 299, nil, 150, 7, nil]
[[1, "b"] <=> [1, "a"], [1, 2] <=> [1, 2.5], ["a"] <=> [1], [1] <=> [1, 0], ["abcdefghé", "abcdefgh"].map { |s| [s.size, s.ascii_only?] }]
#=> [1, -1, nil, -1, [[9, false], [8, true]]]
s = "a" * 300; n = [s.size]; t = s + "é"; u = s[1..]; u << "é"; s << "b"; n << s.size; s << "é"; n << s.size; s[0] = "é"; n + [s.size, t.size, u.size, "#{t}é".size, t[0, 299].size]
#=> [300, 301, 302, 302, 301, 300, 302, 299]
[/(a)(b)/, /(a)(x)?/, /(a)()/, /(?<n>a)(b)/, /(x)|b/, /b/, "b"].map { |pattern| ["abc".sub(pattern, '<\+>'), "abcb".gsub(pattern, '\+')] }
#=> [["<b>c", "bcb"], ["<a>bc", "abcb"], ["<>bc", "bcb"], ["<a>c", "acb"], ["a<>c", "ac"], ["a<>c", "ac"], ["a<>c", "ac"]]
