s = Set.new([3, 1, 3]); [s, s.add?(1), s.add?(2).size, s.delete?(9), s.include?(2), s.to_a, s.sort, s.map { |n| n + 1 }, s.select(&:odd?), s.join("-"), s.first]
#=> [#<Set: {3, 1, 2}>, nil, 3, nil, true, [3, 1, 2], [1, 2, 3], [4, 2, 3], [3, 1], "3-1-2", 3]
a, b = Set[1, 2, 3], Set[4, 3, 2, 5]; [a | b, a & b, b & a, a & [3, 2], a - b, a ^ b, a <= b, a < a, Set[2] < a, a <=> b, a.disjoint?(b), a == Set[3, 2, 1]]
#=> [#<Set: {1, 2, 3, 4, 5}>, #<Set: {2, 3}>, #<Set: {2, 3}>, #<Set: {3, 2}>, #<Set: {1}>, #<Set: {4, 5, 1}>, false, false, true, nil, false, true]
s = [1, 2, 3].to_set; t = s.dup; [t.reject!(&:zero?), t.keep_if(&:odd?).map! { |n| n * 2 }, s, s.merge([4]).subtract([1]).to_s]
#=> [nil, #<Set: {2, 6}>, #<Set: {2, 3, 4}>, "#<Set: {2, 3, 4}>"]
[Set[Set[1], 2].flatten, [Set[1, 2], Set[2, 1]].uniq, Set.new(1..2) { |n| n * 3 }, {a: 1}.to_set, Set[1].each.to_a]
#=> [#<Set: {1, 2}>, [#<Set: {1, 2}>], #<Set: {3, 6}>, #<Set: {[:a, 1]}>, [1]]
Set[1].freeze << 2
#=> raises FrozenError
Set.new(1)
#=> raises ArgumentError
Set[1].subset?([1])
#=> raises ArgumentError
o = OpenStruct.new("a" => 1); o.b = [2]; o[:c] = 3; [o, o.a, o.z, o["b"], o.to_h, o.respond_to?(:a), o.respond_to?(:z), o.dig(:b, 0), o == o.dup, o.delete_field(:c), o.each_pair.to_a]
#=> [#<OpenStruct a=1, b=[2]>, 1, nil, [2], {:a=>1, :b=>[2], :c=>3}, true, false, 2, true, 3, [[:a, 1], [:b, [2]]]]
OpenStruct.new(class: 1) # declines
io = StringIO.new; io << "a" << 1; io.puts "b", ["c"], nil; io.puts; io.print 1, 2; io.printf("%03d", 4); io.write("e"); io.string
#=> "a1b\nc\n\n\n12004e"
io = StringIO.new; io.puts []; io.string
#=> ""
io = StringIO.new(+"a\nb\r\nc"); [io.gets, io.read(1), io.readlines(chomp: true), io.eof?, io.read, io.read(1), io.rewind, io.write("xy"), io.string]
#=> ["a\n", "b", ["", "c"], true, "", nil, 0, 2, "xyb\r\nc"]
StringIO.new("a".freeze).write("b")
#=> raises IOError
%w[1.0 1 1.0.a 1.0-rc1 1.10 1.9 1.0.b.2 0.9 01.2].map { |v| Gem::Version.new(v) }.sort_by { |v| [v, v.to_s] }
#=> [#<Gem::Version "0.9">, #<Gem::Version "1.0.a">, #<Gem::Version "1.0.b.2">, #<Gem::Version "1.0.pre.rc1">, #<Gem::Version "1">, #<Gem::Version "1.0">, #<Gem::Version "01.2">, #<Gem::Version "1.9">, #<Gem::Version "1.10">]
v = Gem::Version.new(" 1.2.3.b4 "); [v.segments, v.release, v.bump, v.prerelease?, v > "1.2", v == Gem::Version.new("1.2.3.0.b4"), Gem::Version.new(""), Gem::Version.new(9).bump]
#=> [[1, 2, 3, "b", 4], #<Gem::Version "1.2.3">, #<Gem::Version "1.3">, true, true, true, #<Gem::Version "0">, #<Gem::Version "10">]
Gem::Version.new("1..2")
#=> raises ArgumentError
["~> 1.2", "~> 1.2.0", ">= 1.3", "!= 1.3", "1.3", "< 1.3", "<=1.3"].map { |r| Gem::Requirement.new(r).satisfied_by?(Gem::Version.new("1.3")) }
#=> [true, false, true, false, true, false, true]
