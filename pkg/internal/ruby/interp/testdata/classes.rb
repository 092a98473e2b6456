class A; attr_accessor :x; def initialize(x); @x = x; end; end; a = A.new(1); a.x += 1; [a.x, a.class, a.instance_variables, A.name, A.superclass, A.class]
#=> [2, A, [:@x], "A", Object, Class]
class A; end; A.new(1)
#=> raises ArgumentError
class A; def f(a, b = 2, *c, k: 1); [a, b, c, k, block_given?]; end; end; class B < A; def f(a, b = 3, *c, k: 4); a = 0; [super, super(9), [1].map { super }]; end; end; B.new.f(1) { }
#=> [[0, 3, [], 4, true], [9, 2, [], 1, true], [[0, 3, [], 4, true]]]
class A; def f; super; end; end; A.new.f
#=> raises NoMethodError
module M; def f; [:m, *super]; end; end; module P; def f; [:p, *super]; end; end; class A; def f; [:a]; end; end; class B < A; include M; prepend P; def f; [:b, *super]; end; end; [B.new.f, B.ancestors.first(4), B.include?(M), B.new.is_a?(P)]
#=> [[:p, :b, :m, :a], [P, B, M, A], true, true]
module M; end; module N; include M; end; class A; include N; include M; end; A.ancestors.first(3)
#=> [A, N, M]
module M; def self.included(c); c.extend(C); end; module C; def hi; name; end; end; end; class A; include M; end; A.hi
#=> "A"
class A; def self.inherited(c); (@kids ||= []) << c.name; end; def self.kids; @kids; end; end; class B < A; end; Class.new(A); [A.kids, B.kids]
#=> [["B", nil], nil]
class A; class << self; attr_accessor :n; def f; g; end; private; def g; K; end; end; K = 3; end; A.n = 1; [A.n, A.f, A.respond_to?(:g)]
#=> [1, 3, false]
class A; def self.make; new; end; def self.f; 1; end; end; class B < A; def self.f; super + 1; end; end; [B.make.class, B.f]
#=> [B, 2]
class A; def self.new(*); :mine; end; end; A.new(1)
#=> :mine
class A; def f; self.g + g; end; private; def g; 1; end; public; def h; end; end; [A.new.f, A.new.h, A.new.send(:g), (A.new.g rescue $!.class), (A.new.public_send(:g) rescue $!.class)]
#=> [2, nil, 1, NoMethodError, NoMethodError]
class A; def f(o); o.g; end; protected def g; 1; end; end; [A.new.f(A.new), (A.new.g rescue $!.class), A.new.respond_to?(:g)]
#=> [1, NoMethodError, false]
class A; private; attr_reader :a; def f; def g; 1; end; end; end; a = A.new; a.send(:f); [a.g, A.private_method_defined?(:a), A.method_defined?(:a), A.method_defined?(:nope)]
#=> [1, true, false, false]
class A; private_class_method :new; end; A.new
#=> raises NoMethodError
module M; module_function; def f; 1; end; end; module N; def g; 2; end; module_function :g; extend self; def h; 3; end; end; [M.f, N.g, N.h]
#=> [1, 2, 3]
class A; def f; 1; end; alias g f; alias_method :h, :f; def f; 2; end; end; a = A.new; [a.f, a.g, a.h]
#=> [2, 1, 1]
class A; def f; 1; end; end; class B < A; undef f; end; [B.new.respond_to?(:f), (B.new.f rescue $!.class)]
#=> [false, NoMethodError]
class A; def f; 1; end; end; class B < A; def f; 2; end; remove_method :f; end; B.new.f
#=> 1
class A; alias g nope; end
#=> raises NameError
class A; [:a, :b].each { |n| define_method("#{n}?") { |x = 1| return [n, x, self.class] } }; end; [A.new.a?, A.new.b?(2), (A.new.a?(1, 2) rescue $!.class)]
#=> [[:a, 1, A], [:b, 2, A], ArgumentError]
class A; def f; 1; end; end; class B < A; define_method(:f) { super() + 1 }; end; B.new.f
#=> 2
class A; def method_missing(n, *a); n == :ok ? a : super; end; def respond_to_missing?(n, _); n == :ok; end; end; a = A.new; [a.ok(1), a.respond_to?(:ok), a.respond_to?(:no), (a.no rescue $!.class)]
#=> [[1], true, false, NoMethodError]
o = Object.new; def o.f; 1; end; o.define_singleton_method(:g) { f + 1 }; o.instance_eval { @a = 5; def h; @a; end }; [o.g, o.h, o.class, Object.new.respond_to?(:h), o.instance_exec(2) { |n| @a * n }]
#=> [2, 5, Object, false, 10]
class A; end; A.class_eval { def f; 1; end }; A.instance_eval { def g; 2; end }; [A.new.f, A.g, 1.instance_eval { self + 1 }]
#=> [1, 2, 2]
K = :top; class A; K = :a; end; [A.class_eval { K }, A.new.instance_eval { K }]
#=> [:top, :top]
c = Class.new { def f; 1; end; X = 2 }; n = c.name; Named = c; [n, c.name, c.new.f, X, Module.new.name]
#=> [nil, "Named", 1, 2, nil]
module M; X = 1; class A; Y = 2; def f; [X, Y, ::Object]; end; end; end; class M::B < M::A; def g; [Y, defined?(X)]; end; end; [M::A.new.f, M::B.new.g, M::B::Y, M::B.name]
#=> [[1, 2, Object], [2, nil], 2, "M::B"]
class A; end; A::String
#=> raises NameError
module M; X = 1; end; class A; include M; def f; X; end; end; [A.new.f, A::X, A.const_get(:X), A.const_get('String'), A.const_defined?(:X, false), Object.const_get('M::X'), Object.const_defined?('M::Y'), M.const_set(:Z, 2), M::Z]
#=> [1, 1, 1, String, false, 1, false, 2, 2]
Object.const_get('lower')
#=> raises NameError
module M; def self.const_missing(n); n; end; end; M::Anything
#=> :Anything
class A; end; class A < String; end
#=> raises TypeError
module M; end; class M; end
#=> raises TypeError
class A; end; module A; end
#=> raises TypeError
class A < 5; end
#=> raises TypeError
[(class A; 5; end), (module M; self; end), (class A; def f; end; end)]
#=> [5, M, :f]
class A; @@n = 1; def n; @@n; end; end; class B < A; def m; @@n; end; end; [A.new.n, B.new.m, A.class_variable_get(:@@n)]
#=> [1, 1, 1]
class A; def f; @@nope; end; end; A.new.f
#=> raises NameError
class A; @@n = 0; def f; @@n += 1; end; end; A.new.f # declines
class A; include Comparable; attr_reader :n; def initialize(n); @n = n; end; def <=>(o); n <=> o.n; end; end; [A.new(1) < A.new(2), A.new(1) == A.new(1), [A.new(2), A.new(1)].min.n]
#=> [true, true, 1]
class A; include Enumerable; def each; yield 2; yield 1; end; end; [A.new.sort, A.new.first, [*A.new], Array(A.new)]
#=> [[1, 2], 2, [2, 1], [2, 1]]
class A; attr_reader :n; def initialize(n); @n = n; end; def hash; n.hash; end; def eql?(o); n == o.n; end; end; h = { A.new(1) => :x }; [h[A.new(1)], h[A.new(2)], { Object.new => 1 }[Object.new]]
#=> [:x, nil, nil]
class A; def ==(o); true; end; def !; :not; end; def -@; :neg; end; def [](*a); a; end; end; a = A.new; [a != 1, !a, -a, a[1, 2], 1 == a, [a].include?(3)]
#=> [false, :not, :neg, [1, 2], true, true]
class A; def to_ary; [1, 2]; end; def to_str; 's'; end; end; a, b = A.new; [a, b, 'x' + A.new, [A.new].map { |x, y| y }]
#=> [1, 2, "xs", [2]]
class A; attr_accessor :v; def initialize_copy(o); @v = o.v.dup; end; end; a = A.new; a.v = [1]; b = a.dup; b.v << 2; [a.v, b.v]
#=> [[1], [1, 2]]
class A; attr_writer :v; end; A.new.freeze.v = 1
#=> raises FrozenError
o = Object.new; o.instance_variable_set(:@a, 1); [o.instance_variable_get('@a'), o.instance_variable_defined?(:@b), o.inspect.sub(/0x\h{16}/, ''), o.remove_instance_variable(:@a), o.instance_variables]
#=> [1, false, "#<Object: @a=1>", 1, []]
Object.new.instance_variable_get('a')
#=> raises NameError
[Integer < Numeric, Integer <= Integer, Numeric > Integer, Integer < String, Integer > Numeric, Integer <=> Comparable, Integer === 1, Class.class, Kernel.class, Module.superclass, BasicObject.superclass, 1.instance_of?(Numeric), String.is_a?(Module), String.singleton_class]
#=> [true, true, true, nil, false, -1, true, Class, Module, Object, nil, false, true, #<Class:String>]
1.is_a?(1)
#=> raises TypeError
Integer.new
#=> raises NoMethodError
class A; def f(n); n; end; end; m = A.instance_method(:f); [m.bind(A.new).call(1), m.bind_call(A.new, 2), m.arity]
#=> [1, 2, 1]
# What one VM adds to a native class, the next does not see.
class String; def shout; upcase + '!'; end; end; module Enumerable; def second; to_a[1]; end; end; ['a'.shout, (1..3).second]
#=> ["A!", 2]
'a'.shout
#=> raises NoMethodError
class String; def upcase; end; end # declines
class Mine < Hash; end; Mine.superclass
#=> Hash
class Mine < Hash; end; Mine.new # declines
class A; def b; end; def a; end; private def c; end; X = 1; def self.s; end; end; [A.instance_methods(false).sort, A.private_instance_methods(false), A.constants, A.singleton_methods, 1.singleton_methods]
#=> [[:a, :b], [:c], [:X], [:s], []]
String.instance_methods(false) # declines
class A; @@seen = []; def f; @@seen << 1; end; end; A.new.f # declines
old, $VERBOSE = $VERBOSE, nil; $VERBOSE = old; 1
#=> 1
module Facter; end # declines
class A < BasicObject; def a; String; end; end; A.new.a
#=> raises NameError
class A < BasicObject; def a; [defined?(String), ::String]; end; def self.b; class << self; String; end; end; end; [A.new.a, A.b, String]
#=> [[nil, String], String, String]
module Process; Tms; end # declines
