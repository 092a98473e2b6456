[2**62 + 2**62, -2**63 - 1, 2**63 - 1, -(-2**63), (-2**63) / -1, (-2**63).abs, -1 * (-2**63), (-2**63) * -1, 3037000500 * 3037000500]
#=> [9223372036854775808, -9223372036854775809, 9223372036854775807, 9223372036854775808, 9223372036854775808, 9223372036854775808, 9223372036854775808, 9223372036854775808, 9223372037000250000]
[2**100 / -3, 2**100 % -7, (-2**100).remainder(7), (2**100).divmod(2**40 + 1), (2**100).to_s(36), (2**100).digits(1000).first(3)]
#=> [-422550200076076467165567735126, -5, -2, [1152921504605798400, 1048576], "3ewfdnca0n6ld1ggvfgg", [376, 205, 703]]
[1 << 64, -1 << 63, 1 << 63, -5 >> 1, 2**128 >> 100, 5 << -1, -5 >> 200, ~(2**70), (2**128 - 1) ^ (2**64 - 1), -(2**70) & 0xff, (2**70)[70]]
#=> [18446744073709551616, -9223372036854775808, 9223372036854775808, -3, 268435456, 2, -1, -1180591620717411303425, 340282366920938463444927863358058659840, 0, 1]
[2**53 + 1 > 2.0**53, 2**53 + 1 == 2.0**53, 10**400 <=> Float::INFINITY, 1 <=> Float::NAN, 1 < Float::NAN, 10**25 * 1.0, 1e25.to_i]
#=> [true, false, -1, nil, false, 1.0e+25, 10000000000000000905969664]
[1234567.round(-3), 25.round(-1, half: :even), -25.round(-1, half: :down), -1201.floor(-2), 1201.ceil(-2), 5.round(-9), (10**30 + 5).round(-1)]
#=> [1235000, 20, -20, -1300, 1300, 0, 1000000000000000000000000000010]
[2.5.round, 2.5.round(half: :even), -2.5.round(half: "down"), 2.675.round(2), 0.1.round(15), 291.39999999999998.floor(6), 12.34.ceil(-1), 0.49999999999999994.round]
#=> [3, 2, -2, 2.68, 0.1, 291.4, 20, 0]
[2.0**10, 10.0**-5, 1.1**30, 2**0.5, 1024.0**3, (-8.0)**3, 10**22.0, 0.0**0, 7.3**-2.2, 1**(2**80), 0**0]
#=> [1024.0, 1.0e-05, 17.44940226888645, 1.4142135623730951, 1073741824.0, -512.0, 1.0e+22, 1.0, 0.012609263131789459, 1, 1]
[Math.log(8, 2), Math.log(1000, 10), Math.log2(255), Math.log2(1 << 29), Math.log10(1000), Math.log10(0.001), Math.log(1), Math.exp(1), Math.sqrt(2), Math.log(0)]
#=> [3.0, 2.9999999999999996, 7.994353436858858, 29.0, 3.0, -3.0, 0.0, 2.718281828459045, 1.4142135623730951, -Infinity]
[3.pow(200, 1000), 3.pow(3, -5), Integer.sqrt(10**40 + 1), 12.gcdlcm(-18), 255.bit_length, 1e308 * 10, 7.5.divmod(-2), -7.div(2.0)]
#=> [1, -3, 100000000000000000000, [6, 36], 8, Infinity, [-4, -0.5], -4]
[1.step(10, 4).to_a, 1.step(by: -2, to: -3).to_a, 1.0.step(2.0, 0.1).to_a, (0.0...1.0).step(0.25).to_a, (1...5.6).step(1.5).to_a, 1.step(by: 3).first(2), ("a".."e").step(2).to_a]
#=> [[1, 5, 9], [1, -1, -3], [1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7000000000000002, 1.8, 1.9, 2.0], [0.0, 0.25, 0.5, 0.75], [1.0, 2.5, 4.0, 5.5], [1, 4], ["a", "c", "e"]]
[Integer("0b11"), Integer("z", 36), Integer(" -0_7 "), Integer(3.9), Integer("x", exception: false), Float("1_0.5e1"), Float(3), Float(nil, exception: false)]
#=> [3, 35, -7, 3, nil, 105.0, 3.0, nil]
Integer("08")
#=> raises ArgumentError
Integer(nil)
#=> raises TypeError
Float("1.")
#=> raises ArgumentError
Math.sqrt(-1)
#=> raises Math::DomainError
(0.0 / 0).round
#=> raises FloatDomainError
1 / 0
#=> raises ZeroDivisionError
(1 + nil rescue $!.message)
#=> "nil can't be coerced into Integer"
(1 + "1" rescue $!.message)
#=> "String can't be coerced into Integer"
(1 < "1" rescue $!.message)
#=> "comparison of Integer with String failed"
(Integer("4x") rescue $!.message)
#=> "invalid value for Integer(): \"4x\""
[[0.1] * 10, [1e100, 1.0, -1e100], [1, 2**64], [1.0, Float::INFINITY]].map(&:sum)
#=> [1.0, 1.0, 18446744073709551617, Infinity]
[65.chr, 200.chr, 233.chr("UTF-8"), 65.chr.encoding, 1.to_s.encoding]
#=> ["A", "\xC8", "é", #<Encoding:US-ASCII>, #<Encoding:US-ASCII>]
r = Random.new(42); [r.rand(100), r.rand(1.5), r.rand(5..9), r.rand(1.0..2.0), r.rand, r.bytes(3), r.seed, r.dup.rand(99) == r.rand(99), r.rand(2**80)]
#=> [51, 1.4260714596148742, 7, 1.7796909975816166, 0.596850157946487, "y\x18\"", 42, true, 1156206096505477623010762]
srand(7); [rand(10), rand, rand(-5), rand(1...1), %w[a b c d].shuffle, [1, 2, 3].sample, Random.rand(50), srand(1)]
#=> [4, 0.7799187922401146, 3, nil, ["c", "b", "a", "d"], 3, 23, 7]
[(1..9).to_a.shuffle(random: Random.new(3)), (1..9).to_a.sample(4, random: Random.new(2**70)), [].sample(random: Random.new(1))]
#=> [[7, 3, 8, 5, 6, 1, 4, 2, 9], [5, 3, 2, 6], nil]
Random.new(1).rand(0)
#=> raises ArgumentError
Math.sin(1) # declines
