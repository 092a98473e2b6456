a = [1]; a << a; h = {}; h[:h] = h; [a.inspect, h.inspect, (a.flatten rescue $!.message), (a.join rescue $!.message)]
#=> ["[1, [...]]", "{:h=>{...}}", "tried to flatten recursive array", "recursive array join"]
a = [1, 2, 3, 4]; a.each { |x| a.delete(x) }; a
#=> [2, 4]
a = [1, 2, 3, 4]; a.reject! { |x| break if x == 3; x == 1 }; a
#=> [2, 3, 4]
a = [1, 2, 3]; a[5] = 6; a[0, 2] = [:x]; a[-1..] = []; a[7..8] = 1; a.insert(-2, :y); a.concat(a, a).size
#=> 27
a = [1, 2, 3]; b = a.first(2); c = a[0..]; a.shift; a.push(9); a[0] = 0; b << 7; [a, b, c]
#=> [[0, 3, 9], [1, 2, 7], [1, 2, 3]]
h = { a: 1 }; h.each { h[:b] = 1 }
#=> raises RuntimeError
h = Hash.new { |hash, key| hash[key] = [] }; h[:a] << 1; [h, h.fetch(:b, 0), h.dig(:c, 0), h.merge({}).default_proc.nil?, h.select { true }.default_proc, h.to_a]
#=> [{:a=>[1], :c=>[]}, 0, nil, false, nil, [[:a, [1]], [:c, []]]]
[Hash[[[1, 2], [3]]], Hash[1, 2], Hash[{ a: 1 }], Hash[*%w[a b c d]], Array.new(2) { |i| i }, Array.new(2, "a"), Array[1], Array.try_convert(1)]
#=> [{1=>2, 3=>nil}, {1=>2}, {:a=>1}, {"a"=>"b", "c"=>"d"}, [0, 1], ["a", "a"], [1], nil]
({ a: 1, b: 2 }.merge({ a: 5 }, { b: 1 }) { |_, old, new| old + new })
#=> {:a=>6, :b=>3}
[{ a: 1 }.map(&->(k, v) { [v, k] }), { a: 1 }.map(&:first), { a: 1 }.each_with_index.map { |(k, v), i| [k, v, i] }, { a: 1 }.each_with_object([]) { |(k, v), all| all << k }, { a: 1 }.inject(0) { |sum, (_, v)| sum + v }, { a: 1 }.any? { |k, v| v == 1 }]
#=> [[[1, :a]], [:a], [[:a, 1, 0]], [:a], 1, true]
({ a: 1, b: 2 }.transform_keys!(a: :b, b: :c))
#=> {:b=>1, :c=>2}
({ "a" => 1 }.fetch("b") rescue [$!.class, $!.key])
#=> [KeyError, "b"]
([1, "a"].sort rescue $!.message)
#=> "comparison of Integer with String failed"
([3, nil].max rescue $!.message)
#=> "comparison of Integer with nil failed"
(1..60).sort_by { |n| n % 3 }
#=> [3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45, 48, 51, 54, 57, 60, 1, 4, 7, 10, 13, 16, 19, 22, 25, 28, 31, 34, 37, 40, 43, 46, 49, 52, 55, 58, 2, 5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38, 41, 44, 47, 50, 53, 56, 59]
[(1..40).min_by(5) { |n| n % 3 }, (1..40).max_by(4) { |n| n % 5 }, (1..9).minmax_by { |n| n % 3 }, %w[b a c].max(2)]
#=> [[6, 18, 9, 15, 12], [29, 34, 4, 19], [3, 2], ["c", "b"]]
[[1, 2, 4, 5, 7].chunk_while { |a, b| b == a + 1 }.to_a, [1, 2, 4].slice_when { |a, b| b > a + 1 }.to_a, [1, 3, 2].chunk(&:odd?).to_a, %w[a # b].slice_before("#").to_a, [1].each.chain([2]).to_a]
#=> [[[1, 2], [4, 5], [7]], [[1, 2], [4]], [[true, [1, 3]], [false, [2]]], [["a"], ["#", "b"]], [1, 2]]
[[1, 2].cycle.first(5), [1, 2].cycle(2).to_a, (1..).each_slice(2).first(2), %w[a b].each.with_index(1).to_a, %w[a b].map.with_index { |s, i| s * i }, [5, 6].select.with_index { |_, i| i == 1 }, [1, 2].zip(7..), [1, 2].each_cons(1).size]
#=> [[1, 2, 1, 2, 1], [1, 2, 1, 2], [[1, 2], [3, 4]], [["a", 1], ["b", 2]], ["", "b"], [6], [[1, 7], [2, 8]], 2]
e = [1, 2].each; [e.next, e.peek, e.next, (e.next rescue $!.class), e.rewind.next]
#=> [1, 2, 2, StopIteration, 1]
e = %w[a b].cycle; Array.new(5) { e.next }
#=> ["a", "b", "a", "b", "a"]
[Enumerator.new { |y| y << 1 << 2; y.yield 3, 4 }.to_a, Enumerator.produce(1) { |n| n * 2 }.take(4), Enumerator.produce(1) { |n| n < 3 ? n + 1 : raise(StopIteration) }.to_a]
#=> [[1, 2, [3, 4]], [1, 2, 4, 8], [1, 2, 3]]
Enumerator.new { |y| y << 1 }.next # declines
class Walk
  include Enumerable
  attr_reader :log
  def each
    return enum_for(:each) unless block_given?
    yield 1
    yield 2, 3
    yield
  ensure
    @log = :closed
  end
end; w = Walk.new; [w.first, w.log, w.to_a, w.map { |x| x }, w.select { |x| x }, w.each_with_index.to_a, w.include?(nil), w.each.take(2), w.find { |a, b| b }]
#=> [1, :closed, [1, [2, 3], nil], [1, 2, nil], [1, [2, 3]], [[1, 0], [[2, 3], 1], [nil, 2]], true, [1, [2, 3]], [2, 3]]
class Version
  include Comparable
  attr_reader :n
  def initialize(n) = @n = n
  def <=>(other) = n <=> other.n
  def succ = Version.new(n + 1)
end; a, b = Version.new(1), Version.new(3); [a < b, a == Version.new(1), [b, a].min.n, (a..b).map(&:n), b.clamp(a, a).n, (a...b).cover?(b)]
#=> [true, true, 1, [1, 2, 3], 1, false]
[(1..3).cover?(2..3), (1...3).cover?(1...3), (1..3).cover?(1...4), (..5).include?(2), (1..).size, ("a".."z") === "mm", (1..nil).inspect, (nil..nil).inspect, Range.new(1, 3, true), (1..10**20).size, (1..3) === "a"]
#=> [true, true, true, true, Infinity, true, "1..", "nil..nil", 1...3, 100000000000000000000, false]
(1..).to_a
#=> raises RangeError
Range.new(1, "a")
#=> raises ArgumentError
Point = Struct.new(:x, :y) { def sum = x + y }; p1 = Point.new(1, 2); p2 = p1.dup; p2.x = 5; [p1, p2.sum, p1 == Point[1, 2], { p1 => 1 }[Point.new(1, 2)], Point.members, p1.to_h, Point.new(1).y]
#=> [#<struct Point x=1, y=2>, 7, true, 1, [:x, :y], {:x=>1, :y=>2}, nil]
Options = Struct.new(:a, :b, keyword_init: true); [Options.new(b: 1).to_a, (Options.new(c: 1) rescue $!.message)]
#=> [[nil, 1], "unknown keywords: c"]
class Entry < Struct.new(:key, :value)
  def initialize(key) = super(key, key * 2)
end; Entry.new("a")
#=> #<struct Entry key="a", value="aa">
Struct.new(:a).new(1, 2)
#=> raises ArgumentError
Struct.new(:a).new(1).freeze.a = 2
#=> raises FrozenError
class Stack < Array; end; Stack.new # declines
{}.compare_by_identity # declines
h = (1..20).to_h { |i| [i, i] }; 12.times { h.shift }; (21..90).each { |i| h[i] = i }; h.delete(14); [h.shift, h.first, h.dup.first, h.size]
#=> [[13, 13], [15, 15], [15, 15], 76]
h = {a: 1}; h.shift; h[:b] = 2; first = h.first; h.shift; h.clear; h[:c] = 3; [first, h.to_a]
#=> [[:b, 2], [[:c, 3]]]
list = [1, 2].each; [loop { list.next }, (list.peek rescue $!.result)]
#=> [[1, 2], [1, 2]]
a = []; b = nil; 40.times { |i| a.unshift(i); a.pop if i % 3 == 0; a.shift if i % 7 == 0; a << -i if i % 5 == 0; b = a.dup.unshift(:b) if i == 20 }; [a, b]
#=> [[39, 38, 37, 36, 34, 33, 32, 31, 30, 29, 27, 26, 25, 24, 23, 22, 20, 19, 18, 17, 16, 15, 13, 12, 11, 10, 9, 8, 6], [:b, 20, 19, 18, 17, 16, 15, 13, 12, 11, 10, 9, 8, 6, 5, 4, 3, -20]]
a = [1, 2, 3, 4, 5, 6, 7, 8]; a.unshift(0); b = a[0, 3]; a.unshift(*a); a.insert(0, :i); a[0, 0] = a; c = a.dup; a.shift(a.size); a.unshift(9).unshift(8); [a, b, c]
#=> [[8, 9], [0, 1, 2], [:i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1, 2, 3, 4, 5, 6, 7, 8, :i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 1, 2, 3, 4, 5, 6, 7, 8]]
a = [1, 2, 3, 4]; b = a.shift(2); c = a.slice!(0, 1); a.unshift(7, 8, 9); d = a.shift; a.unshift(5, 6); [a, b, c, d]
#=> [[5, 6, 8, 9, 4], [1, 2], [3], 7]
