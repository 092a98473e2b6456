# Conditions and loops
[(1 if nil), (2 unless false), (nil ? 1 : 2), (not true), (nil or 3), (1 and nil), (false || nil), 0 && '']
#=> [nil, 2, 2, false, 3, nil, nil, ""]
i = 0; s = []; while i < 9; i += 1; next if i == 2; break if i == 5; s << i; end; s
#=> [1, 3, 4]
i = 0; [(i += 1 until i > 3), i, (while true do break 7 end), (while true do break end)]
#=> [nil, 4, 7, nil]
i = 9; begin; i += 1; end while i < 3; i
#=> 10
i = 0; s = []; while i < 5; i += 1; s << [i, (next if i.odd?)]; end; s
#=> [[2, nil], [4, nil]]
i = 0; x = while true; i += 1; [1, (break :out if i > 2)]; end; [x, i]
#=> [:out, 3]
i = 0; while (i += 1; break :c if i > 3; true); end
#=> :c
i = 0; n = 0; while i < 2; i += 1; n += 1; redo if n == 1; end; [i, n]
#=> [2, 2]
s = []; for a in [1, 2, 3] do s << a end; [s, a]
#=> [[1, 2, 3], 3]
s = []; r = for a, b in [[1, 2], [3, 4], 5] do s << [b, a] end; [s, r]
#=> [[[2, 1], [4, 3], [nil, 5]], [[1, 2], [3, 4], 5]]
for k, v in { a: 1 } do z = [k, v] end; z
#=> [:a, 1]
for a in 1..9 do next if a < 3; break a * 2 end
#=> 6
def f; for a in [1, 2] do return a end; 0; end; f
#=> 1
def f; [1].each { for a in [5] do return a end }; 0; end; f
#=> 5
[1, 'a', :b, nil, 2.5, [1], 15, /x/].map { |v| case v when 1, nil then :lit when String, Symbol then :name when 10..20 then :teen when Float then :f else :other end }
#=> [:lit, :name, :name, :lit, :f, :other, :teen, :other]
case when false then 1 when nil, 3 then 2 end
#=> 2
list = [1, 2]; case 2 when 0, *list then :in else :out end
#=> :in
case 'abc' when /b(.)/ then $1 end
#=> "c"
case 4 when ->(n) { n.even? } then :even end
#=> :even
case 1 when 2 then 3 end
#=> nil
case 1.0 when 1 then :same end
#=> :same
# Leaving blocks
[1, 2, 3].each { |n| break n * 10 if n == 2 }
#=> 20
[1, 2, 3].map { |n| next 0 if n == 2; n }
#=> [1, 0, 3]
[1].map { next 1, 2 }
#=> [[1, 2]]
def f; [1, 2].each { |a| [3, 4].each { |b| return a, b if b == 4 } }; end; f
#=> [1, 4]
def f(x); y = x || (return :none); [y]; end; [f(nil), f(1)]
#=> [:none, [1]]
def f(x); y = if x then return :early else 2 end; y; end; [f(nil), f(1)]
#=> [2, :early]
def f; x = "a#{return 1}b"; 2; end; f
#=> 1
def f; l = -> { return 1 }; l.call + 1; end; f
#=> 2
def f; l = lambda { [1].each { return 5 }; 6 }; l.call + 1; end; f
#=> 6
def f; pr = proc { return 1 }; pr.call; 2; end; f
#=> 1
def f; proc { return 1 }; end; f.call
#=> raises LocalJumpError
pr = proc { break 1 }; pr.call
#=> raises LocalJumpError
lambda { break 3 }.call
#=> 3
def f; yield; :after; end; f { break :broke }
#=> :broke
def f(&b); g(&b); :after; end; def g; yield; end; f { break 1 }
#=> 1
def f(n, &b); n == 0 ? b.call : [n].each { f(n - 1) { return n } }; :end; end; f(2) { }
#=> :end
[1, 2].each { |a| while true do break end; break :outer }
#=> :outer
i = 0; loop { i += 1; break i if i > 2 }
#=> 3
loop { raise StopIteration }
#=> nil
catch(:a) { catch(:b) { throw :a, 1 }; 2 }
#=> 1
catch { |tag| throw tag }
#=> nil
catch(:a) { 5 }
#=> 5
throw :nowhere
#=> raises UncaughtThrowError
catch(:a) { }; throw :a
#=> raises UncaughtThrowError
return 5; 6
#=> 5
# Exceptions
begin; raise 'x'; rescue => e; [e.class, e.message, e.inspect, $!.equal?(e)]; end
#=> [RuntimeError, "x", "#<RuntimeError: x>", true]
begin; raise ArgumentError; rescue TypeError, ArgumentError => e; e.message; end
#=> "ArgumentError"
begin; raise Exception, 'x'; rescue; 1; end
#=> raises Exception
begin; 1; rescue; 2; else; 3; ensure; 4; end
#=> 3
s = []; begin; begin; raise 'a'; ensure; s << $!.message; end; rescue; s << 2; end; [s, $!]
#=> [["a", 2], nil]
def f(s); yield; ensure; s << :e; end; s = []; f(s) { break }; catch(:t) { f(s) { throw :t } }; s
#=> [:e, :e]
def f; return 1; ensure; [1].each { next 5 }; end; f
#=> 1
def f; raise 'x'; ensure; return 2; end; f
#=> 2
def f; return 1; rescue; 2; else; 3; end; f
#=> 1
n = 0; begin; n += 1; raise 'x' if n < 3; n; rescue; retry; end
#=> 3
begin; begin; raise 'a'; rescue; raise TypeError, 'b'; end; rescue => e; [e.message, e.cause.message, e.cause.cause]; end
#=> ["b", "a", nil]
begin; begin; raise 'a'; rescue; raise; end; rescue => e; [e.message, e.cause]; end
#=> ["a", nil]
begin; raise 'a', cause: nil; rescue => e; [e.message, e.cause]; end
#=> ["a", nil]
(raise rescue $!.message)
#=> ""
x = (Integer.foo rescue 5); x
#=> 5
list = [TypeError, KeyError]; begin; raise KeyError; rescue *list; :ok; end
#=> :ok
begin; raise 'x'; rescue 5; end
#=> raises TypeError
raise 5
#=> raises TypeError
raise String
#=> raises TypeError
raise 'a', 'b'
#=> raises TypeError
class E < StandardError; def initialize(m = 'dflt'); super; end; end; begin; raise E; rescue E => e; e.message; end
#=> "dflt"
class E < StandardError; attr_reader :n; def initialize(n:); @n = n; super("n=#{n}"); end; end; begin; raise E.new(n: 2); rescue => e; [e.n, e.message]; end
#=> [2, "n=2"]
class E < StandardError; def message; 'own'; end; end; begin; raise E, 'x'; rescue => e; [e.message, e.to_s]; end
#=> ["own", "x"]
e = RuntimeError.new('a'); begin; raise e, 'b'; rescue => f; [e.message, f.message, f.equal?(e)]; end
#=> ["a", "b", false]
begin; raise ArgumentError, 'm', ['a:1']; rescue => e; e.message; end
#=> "m"
[RuntimeError.new.message, RuntimeError.new(:a).message, RuntimeError.new('').inspect, RuntimeError.new.backtrace]
#=> ["RuntimeError", "a", "RuntimeError", nil]
[1].each do raise 'x'; rescue; break :saved; end
#=> :saved
begin; nil.foo; rescue NoMethodError => e; [e.name, e.receiver]; end
#=> [:foo, nil]
begin; 'a'.foo(1); rescue NoMethodError => e; e.message; end # declines
begin; foo; rescue NameError => e; [e.class, e.name]; end
#=> [NameError, :foo]
begin; Foo; rescue NameError => e; [e.class, e.name]; end
#=> [NameError, :Foo]
begin; String::Foo; rescue NameError => e; e.name; end
#=> :Foo
begin; String.foo; rescue NameError => e; [e.name, e.receiver]; end
#=> [:foo, String]
begin; 'a'.freeze << 'b'; rescue => e; e.message; end
#=> "can't modify frozen String: \"a\""
[KeyError.ancestors.first(4), NoMethodError.superclass, FrozenError < RuntimeError]
#=> [[KeyError, IndexError, StandardError, Exception], NameError, true]
# Patterns
case [1, [2, 3]]; in [a, [b, *c]] then [a, b, c] end
#=> [1, 2, [3]]
case { a: 1, b: 2 }; in { a: Integer => n, **rest } then [n, rest] end
#=> [1, {:b=>2}]
case { a: 1, b: 2 }; in { a: 1, **nil } then 1 else 2 end
#=> 2
case 5; in String | Symbol then 1; in n if n > 9 then 2; in ..5 then 3 end
#=> 3
x = 1; case 2; in ^x then :pinned; in _ then :any end
#=> :any
case [1, 'a', 2]; in [*pre, String => s, *post] then [pre, s, post] end
#=> [[1], "a", [2]]
case 5; in 1 then 1; in 2 then 2 end
#=> raises NoMatchingPatternError
[(1 in String), ([] in []), ({ a: 1 } in {}), (5 in [a])]
#=> [false, true, false, false]
{ a: 1 } => { a: }; a
#=> 1
# What is declined cannot be rescued
begin; fork; rescue Exception; 1; end # declines
begin; fork; ensure; return 1; end # declines
binding # declines
Thread.new { } # declines
require 'some_gem'
#=> raises LoadError
begin; require 'some_gem'; rescue LoadError => e; e.path; end
#=> "some_gem"
begin; require 'some_gem'; rescue LoadError => e; e.message; end # declines
begin; require 'some_gem'; rescue LoadError; raise 'install it'; end
#=> raises RuntimeError
[require('socket'), :ok].last
#=> :ok
a = +'a'; "#{a}#{a << 'x'}"
#=> "axax"
a = [1]; "#{a}#{a << 2}"
#=> "[1][1, 2]"
a = +'a'; "#{a}-#{a.clear}#{a = 'b'}"
#=> "-b"
def early = [1].each { |x| return(x > 0 ? (return :inner) : 2) }; early
#=> :inner
