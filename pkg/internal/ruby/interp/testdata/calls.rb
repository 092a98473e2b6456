def f(a, b = a + 1, *c, d, e: 5, **g, &h); [a, b, c, d, e, g, h]; end; [f(1, 2), f(1, 2, 3), f(1, 2, 3, 4, 5, e: 0, z: 1)]
#=> [[1, 2, [], 2, 5, {}, nil], [1, 2, [], 3, 5, {}, nil], [1, 2, [3, 4], 5, 0, {:z=>1}, nil]]
def f(a); a; end; [f(x: 1), f('k' => 1), f(*[1]), f(1, **{}), f(*nil, 2)]
#=> [{:x=>1}, {"k"=>1}, 1, 1, 2]
def f(a, k: 1); [a, k]; end; [f({ k: 2 }), f(1, **{ k: 3 })]
#=> [[{:k=>2}, 1], [1, 3]]
def f(a, k: 1); [a, k]; end; f(k: 2)
#=> raises ArgumentError
def f(k: 1); k; end; f({ k: 2 })
#=> raises ArgumentError
def f(a, b = 1); end; begin; f; rescue => e; e.message; end
#=> "wrong number of arguments (given 0, expected 1..2)"
def f(a, *b); end; begin; f; rescue => e; e.message; end
#=> "wrong number of arguments (given 0, expected 1+)"
def f(a, k:); end; begin; f; rescue => e; e.message; end
#=> "wrong number of arguments (given 0, expected 1; required keyword: k)"
def f(a:, b:); end; begin; f; rescue => e; e.message; end
#=> "missing keywords: :a, :b"
def f(a: 1); end; begin; f(b: 1, 'c' => 2); rescue => e; e.message; end
#=> "unknown keywords: :b, \"c\""
def f(a, **nil); end; f(a: 1)
#=> raises ArgumentError
def f(a: 1, b: a + 1); [a, b]; end; [f, f(a: 5), f(b: 0)]
#=> [[1, 2], [5, 6], [1, 0]]
def f(**o); o[:x] = 1; end; h = { a: 1 }; f(**h); h
#=> {:a=>1}
def f(*a); a << 1; end; x = []; f(*x); x
#=> []
def f(*a); a; end; f(1, k: 2)
#=> [1, {:k=>2}]
def f((a, b), (c, *d)); [a, b, c, d]; end; f([1, 2], 3)
#=> [1, 2, 3, []]
def g(*a, **k, &b); [a, k, b.call]; end; def f(...) = g(0, ...); f(1, k: 2) { 3 }
#=> [[0, 1], {:k=>2}, 3]
def f(*, **); 1; end; f(1, a: 2)
#=> 1
def f; yield [1, 2, 3]; end; [f { |a| a }, f { |a, b| [a, b] }, f { |a,| a }, f { |*a| a }, f { |a, *b| b }, f { |*a, b| b }, f { |a, b = 9, c = 8, d = 7| d }, f { }]
#=> [[1, 2, 3], [1, 2], 1, [[1, 2, 3]], [2, 3], 3, 7, nil]
def f; yield [1, 2]; end; [f { |a = 5| a }, f { |a = 5, b = 6| b }, f { |a, k: 1| a }, f { |a, **k| a }, f { |*a, k: 1| a }, f { |a, &b| a }, f { |a = 1, *b| a }, f { |a = 5, k: 1| a }]
#=> [[1, 2], 2, 1, 1, [[1, 2]], [1, 2], [1, 2], [1, 2]]
def f; yield 1, 2; end; [f { |a| a }, f { |a, b, c| c }, f { |*a| a }, f { _1 + _2 }, f { |(a, b), c| [a, b, c] }]
#=> [1, nil, [1, 2], 3, [1, nil, 2]]
def f; yield; end; [f { |a| a }, f { |*a| a }, f { |a, b = 2, c| [a, b, c] }]
#=> [nil, [], [nil, 2, nil]]
def f; yield 1, k: 2; end; [f { |a, k:| k }, f { |a, b| b }]
#=> [2, {:k=>2}]
def f; yield [1, 2]; end; f(&->(a, b) { a })
#=> raises ArgumentError
def f; yield; end; f
#=> raises LocalJumpError
def f; block_given?; end; [f, f { }, f(&nil)]
#=> [false, true, false]
def f; [1].map { block_given? ? yield(2) : 0 }; end; [f, f { |n| n * 2 }]
#=> [[0], [4]]
x = 1; [2].each { |y; x| x = y }; x
#=> 1
procs = (1..3).map { |n| -> { n } }; procs.map(&:call)
#=> [1, 2, 3]
def counter; n = 0; [-> { n += 1 }, -> { n }]; end; a, b = counter; a.(); a.(); counter[0].(); b.()
#=> 2
[1, 2].map { |n| y ||= n; y }
#=> [1, 2]
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); fib(15)
#=> 610
->(a) { a }.call(1, 2)
#=> raises ArgumentError
->(a, b) { a }.call([1, 2])
#=> raises ArgumentError
[proc { |a, b| [a, b] }.call([1, 2]), proc { |a| a }[1, 2], ->(a, b = 2) { [a, b] }.(1), proc { |&b| b.call }.call { 4 }]
#=> [[1, 2], 1, [1, 2], 4]
[proc { }, proc { |a| }, proc { |a, b| }, proc { |*a| }, proc { |a, b = 1| }, proc { |a = 1| }, proc { |a, *b, c| }, proc { |k: 1| }, proc { |k:| }, proc { |a, k:| }, proc { |a, | }, proc { |a, b = 1, k:| }, proc { |*a, k:| }].map(&:arity)
#=> [0, 1, 2, -1, 1, 0, -3, 0, 1, 2, 1, 2, -2]
[-> { }, ->(a) { }, ->(a, b = 1) { }, ->(*a) { }, ->(k: 1) { }, ->(k:) { }, ->(a, k: 1) { }, ->(a, b = 1, k:) { }, ->(**k) { }, ->(*a, k:) { }].map(&:arity)
#=> [0, 1, -2, -1, -1, 1, -2, -3, -1, -2]
[proc { |a, b = 1, *c, d, e: 1, f:, **g, &h| }.parameters, ->(a, (b, c), *) { }.parameters]
#=> [[[:opt, :a], [:opt, :b], [:rest, :c], [:opt, :d], [:keyreq, :f], [:key, :e], [:keyrest, :g], [:block, :h]], [[:req, :a], [:req], [:rest]]]
def f(&b); b; end; [f { }.lambda?, lambda { }.lambda?, f(&-> { }).lambda?, :a.to_proc.lambda?, method(:f).to_proc.lambda?, Proc.new { }.lambda?]
#=> [false, true, true, true, true, false]
double = ->(n) { n * 2 }; inc = proc { |n| n + 1 }; [(double >> inc).(1), (double << inc).(1), ->(a, b, c) { [a, b, c] }.curry[1][2, 3]]
#=> [3, 4, [1, 2, 3]]
def twice(n) = n * 2; m = method(:twice); [m.call(2), [1].map(&m), m.arity, m.name, m.owner, m.parameters, 1.method(:+).call(2)]
#=> [4, [2], 1, :twice, Object, [[:req, :n]], 3]
[1].map(&5)
#=> raises TypeError
o = Object.new; def o.to_proc; ->(n) { -n }; end; [1].map(&o)
#=> [-1]
[nil&.foo, 1&.succ, nil&.foo(raise), false&.to_s]
#=> [nil, 2, nil, "false"]
[1.send(:+, 2), 1.public_send('-', 2), 1.__send__(:-@), [3].send(:map) { |n| n + 1 }]
#=> [3, -1, -1, [4]]
def f; end; 1.f
#=> raises NoMethodError
def f; __method__; end; [f, __method__, self.f, self.to_s]
#=> [:f, nil, :f, "main"]
[1.tap { |n| n + 1 }, 1.then { |n| n + 1 }, 1.itself]
#=> [1, 2, 1]
# Assignment
a, b = 1, 2; a, b = b, a; [a, b]
#=> [2, 1]
a, (b, *c), *d, e = 1, [2, 3, 4], 5; [a, b, c, d, e]
#=> [1, 2, [3, 4], [], 5]
a, b = nil; *c = nil; d, = 5; *e, f, g = 1; [a, b, c, d, e, f, g]
#=> [nil, nil, [nil], 5, [], 1, nil]
x = (a, b = [1, 2, 3]); y = *1..2; z = *nil; [x, y, z, [*{ a: 1 }, *'s']]
#=> [[1, 2, 3], [1, 2], [], [[:a, 1], "s"]]
a = [1, 2]; a[0], a[1] = a[1], a[0]; a
#=> [2, 1]
a = [1, 2]; a[1], a[0] = a; a
#=> [2, 1]
h = {}; h[:a] ||= []; h[:a] << 1; h[:a] ||= 2; h[:b] &&= 1; h[:c] = 1; h[:c] += 2; h
#=> {:a=>[1], :c=>3}
class A; attr_accessor :a; end; o = A.new; r = (o.a = 1); o.a += 1; o.a ||= 9; n = nil; n&.a = 1; n&.a += 1; [r, o.a]
#=> [1, 2]
o = Object.new; def o.a=(v); :ignored; end; o.a = 1
#=> 1
a ||= 1; a &&= a + 1; a **= 3; a <<= 1; @b ||= a; K ||= 5; K ||= 6; [a, @b, K]
#=> [16, 16, 5]
if false then x = 1 end; x
#=> nil
/(?<year>\d+)-(?<rest>x)?/ =~ 'in 2020-'; [year, rest, $~[0], $1, $&, $`, $', $+, $3]
#=> ["2020", nil, "2020-", "2020", "2020-", "in ", "", "2020", nil]
'a' =~ /a/; 'a' =~ /b/; [$~, $1, $&, $+]
#=> [nil, nil, nil, nil]
def f; 'z' =~ /z/; end; 'a' =~ /(a)/; f; [1].map { $1 }
#=> ["a"]
$g = 1; [$g, $never_set]
#=> [1, nil]
$count ||= 0 # declines
$stdout = 1 # declines
# Literals
["a#{1}b#{nil}#{:c}#{[1, 'x']}#{1.5}#{true}", :"a#{1}", 'a' 'b', %w[a b], %i[a], ?a, 10**20, 1_0, 0x1f, 1.., __LINE__, __FILE__, __dir__]
#=> ["a1bc[1, \"x\"]1.5true", :a1, "ab", ["a", "b"], [:a], "a", 100000000000000000000, 10, 31, 1.., 1, "/snippet.rb", "/"]
h = { a: 1 }; x = 2; { **h, 'b' => 1, a: 3, x:, "c d": 4 }
#=> {:a=>3, "b"=>1, :x=>2, :"c d"=>4}
r = /a/i; [/#{r}b#{1}/x.source, r.frozen?, r.options]
#=> ["(?i-mx:a)b1", true, 1]
2.times.map { s = 'a'; s << 'b' }
#=> ["ab", "ab"]
o = Object.new; def o.to_s; 'mine'; end; "#{o}"
#=> "mine"
1..'a'
#=> raises ArgumentError
k = 'a'; h = { k => 1 }; k << 'b'; [h, h.keys[0].frozen?, k.frozen?]
#=> [{"a"=>1}, true, false]
h = { 1 => :i, 1.0 => :f, [1] => :a, 'a' => :s, a: :y, nil => :n, { a: 1 } => :h }; [h[1], h[1.0], h[[1]], h[[1.0]], h['a'], h[nil], h[{ a: 1 }]]
#=> [:i, :f, :a, nil, :s, :n, :h]
h = {}; 40.times { |i| h["k#{i}"] = i }; 35.times { |i| h.delete("k#{i}") }; 60.times { |i| h[i] = i }; [h.size, h.keys.first(6), h['k39'], h['k1'], h[59]]
#=> [65, ["k35", "k36", "k37", "k38", "k39", 0], 39, nil, 59]
h = { a: 1 }; h.each { h[:b] = 1 }
#=> raises RuntimeError
h = { a: 1, b: 2 }; h.each { |k, _| h.delete(:b); h[:a] = k }; h[:c] = 1; h
#=> {:a=>:a, :c=>1}
[1 == 1.0, 1.eql?(1.0), 2**64 == 2.0**64, [1] == [1.0], 'a' != 'a', nil == false, 'a'.equal?('a'), :a.equal?(:a), 1 !~ 2]
#=> [true, false, true, true, false, false, false, true, true]
# defined?
x = 1; @a = nil; [defined?(x), defined?(@a), defined?(@b), defined?(y), defined?(puts), defined?(String), defined?(Nope), defined?(String::Nope), defined?(Nope::A), defined?($nope), defined?(yield), defined?(super)]
#=> ["local-variable", "instance-variable", nil, nil, "method", "constant", nil, nil, nil, nil, nil, nil]
[defined?(nil), defined?(self), defined?(true), defined?(1), defined?(x = 1), defined?(1 + 1), defined?(1.foo), defined?(a.b), defined?(a && b), defined?([zz]), defined?(!zz), defined?($1), defined?(@@a), defined?(puts(zz)), defined?(@z.nil?), defined?(@z['a']), defined?(()), defined?("#{zz}"), defined?({ zz => 1 })]
#=> ["nil", "self", "true", "expression", "assignment", "method", nil, nil, "expression", nil, nil, nil, nil, nil, nil, nil, "nil", "expression", "expression"]
defined?(Ractor) # declines
1.respond_to?(:to_c) # declines
# Kernel
[Array(nil), Array(1), Array([1]), Array(1..2), Array({ a: 1 }), Array("a\nb"), Array(:a), Array(true), String(1), String(nil), Hash(nil), Hash([])]
#=> [[], [1], [1], [1, 2], [[:a, 1]], ["a\nb"], [:a], [true], "1", "", {}, {}]
a = [1]; Array(a).equal?(a)
#=> true
Hash(1)
#=> raises TypeError
[nil.to_a, nil.to_s, nil.to_i, nil.to_h, nil.inspect, nil & 1, nil | 1, true ^ true, true & nil, false | 1, nil.nil?, 1.nil?, nil.frozen?, nil =~ /a/]
#=> [[], "", 0, {}, "nil", false, true, false, false, true, true, false, true, nil]
[p, p(1), p(1, 2), puts('a'), RUBY_VERSION, Fixnum]
#=> [nil, 1, [1, 2], nil, "3.1.2", Integer]
[nil.respond_to?(:each), [].respond_to?(:each), 'a'.respond_to?(:unwrap), 1.respond_to?(:puts), 1.respond_to?(:puts, true)]
#=> [false, true, false, false, true]
s = 'a'.freeze; [s.dup.frozen?, s.clone.frozen?, s.clone(freeze: false).frozen?, 1.dup, nil.dup, (1..2).dup, [1].freeze.dup << 2]
#=> [false, true, false, 1, nil, 1..2, [1, 2]]
