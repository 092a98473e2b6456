["lo".tr("lo", "<\\0"), "a\\0n".tr("\\0", "xy"), "a\\0n".delete("\\n"), "a\\b".tr("\\", "/"), "a-b".tr("a\\-", "12"), "a^b".delete("^"), "hello".tr("a-y", "b-z"), "a-".tr("-a", "12")]
#=> ["<0", "a\\xn", "a\\0", "a/b", "12b", "ab", "ifmmp", "21"]
["hello".gsub(/l+/) { |m| m.upcase + $` }, "abc".gsub(/(?<x>b)/, '[\k<x>]'), "a.b".gsub(".", '\\\\'), "abc".gsub(/[ab]/, "a" => 1), "abc".gsub("", "-"), "a'b".gsub("'", "\\'")]
#=> ["heLLheo", "a[b]c", "a\\b", "1c", "-a-b-c-", "abb"]
"ab".gsub(/./) { "x" =~ /x/; $& } + $~[0]
#=> "xxb"
"abc".gsub(/b/, '\k<nope>')
#=> raises IndexError
"hello".gsub(/l/).with_index { |_, i| i }
#=> "he01o"
["a b  c ".split, " a b".split(/ /), "a,b,,".split(",", -1), "a,b,c".split(",", 2), "abc".split(""), "a1b".split(/(\d)/), " a  b c".split(" ", 2), "a b ".split(" ", -1), "abc".split("", 3), "abc".split("", 4)]
#=> [["a", "b", "c"], ["", "a", "b"], ["a", "b", "", ""], ["a", "b,c"], ["a", "b", "c"], ["a", "1", "b"], ["a", "b c"], ["a", "b", ""], ["a", "b", "c"], ["a", "b", "c", ""]]
["k=v; a=b".scan(/(\w)=(\w)/), "aXbX".rindex(/X/), "héllo".index("l"), "héllo"[1..2], "héllo" =~ /l/, "a.b.c".rpartition("."), "abc".start_with?(/a(.)/) && $1]
#=> [[["k", "v"], ["a", "b"]], 3, 2, "él", 2, ["a.b", ".", "c"], "b"]
s = +"hello"; s[1..2] = "é"; s[/l(o)/, 1] = "0"; s.insert(-2, "_"); s << 33 << "?"; s.prepend(">"); [s.slice!(0), s]
#=> [">", "hél_0!?"]
["%s is %d%%" % ["a", "0x10"], "%<a>5.1f %{b}" % { a: 1, b: nil }, "%s" % nil, "%p" % [nil], "%08b" % 10, "%c%c" % [233, "x"], "%3s|%-3s|" % %w[é é], "%s" % { a: 1 }]
#=> ["a is 16%", "  1.0 ", "", "nil", "00001010", "éx", "  é|é  |", "{:a=>1}"]
format("%{a}", b: 1)
#=> raises KeyError
"%{a}" % { b: 1 } # declines
"%d" % nil
#=> raises TypeError
[("a".."e").to_a, ("08".."11").to_a, ("a8".."b1").to_a, ("9".."11").to_a, ("y".."ab").to_a, ("A".."z").count, "a".upto("c", true).to_a, ("host01".."host03").to_a, ("a".."zz").include?("bb"), ("25".."5").to_a]
#=> [["a", "b", "c", "d", "e"], ["08", "09", "10", "11"], ["a8", "a9", "b0", "b1"], ["9", "10", "11"], [], 58, ["a", "b"], ["host01", "host02", "host03"], true, []]
["\xff".valid_encoding?, "a\xE2\x82b\xff".scrub, "a\xffb".scrub { |b| b.unpack1("H*") }, "é".b.length, "é".b.force_encoding("utf-8") == "é", "é".b == "é", "\xff".length, "é".encoding, String.new.encoding]
#=> [false, "a�b�", "affb", 2, true, false, 1, #<Encoding:UTF-8>, #<Encoding:ASCII-8BIT>]
["é".encode("US-ASCII", undef: :replace), "\xff".encode("UTF-8", invalid: :replace, replace: ""), "é".b.encode("UTF-8", "binary", invalid: :replace, undef: :replace), "a".encode(Encoding::BINARY).encoding]
#=> ["?", "", "��", #<Encoding:ASCII-8BIT>]
"é".encode("ascii")
#=> raises Encoding::UndefinedConversionError
"é" + "\xff".b
#=> raises Encoding::CompatibilityError
"\xff" =~ /x/
#=> raises ArgumentError
"\xff".split(",")
#=> raises ArgumentError
[["a".b, "é"].join.encoding, ["a", "\xff".b].join.encoding, [].join.encoding, [1].join.encoding, ("%s" % "\xff".b).encoding, "\xffa\xfe".b.gsub(/[\x80-\xff]/n) { |b| "%%%02X" % b.ord }, "é,a".b.split(/,/)]
#=> [#<Encoding:UTF-8>, #<Encoding:ASCII-8BIT>, #<Encoding:US-ASCII>, #<Encoding:US-ASCII>, #<Encoding:ASCII-8BIT>, "%FFa%FE", ["\xC3\xA9", "a"]]
"a".encode("UTF-16LE") # declines
[[1, 258, -1].pack("CnN"), [1, 2].pack("s>l<"), [2**64 + 5].pack("Q"), [1.5, 2].pack("Gg"), [233, 97].pack("U*"), [233].pack("C0U"), %w[ab cd ef].pack("A3a3Z*"), [1].pack("x2C"), [nil].pack("A2")]
#=> ["\x01\x01\x02\xFF\xFF\xFF\xFF", "\x00\x01\x02\x00\x00\x00", "\x05\x00\x00\x00\x00\x00\x00\x00", "?\xF8\x00\x00\x00\x00\x00\x00@\x00\x00\x00", "éa", "\xC3\xA9", "ab cd\x00ef\x00", "\x00\x00\x01", "  "]
[["616", "1100001"].pack("H*B*"), %w[6162 10000110].pack("h*b*"), ["6"].pack("H4"), ["1"].pack("B9"), ["a" * 50].pack("m"), ["ab"].pack("m0"), [""].pack("m"), ["abcdefg"].pack("m3"), ["a"].pack("m").encoding]
#=> ["a`\xC2", "\x16&a", "`\x00", "\x80\x00\x00\x00\x00", "YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFh\nYWFhYWE=\n", "YWI=", "", "YWJj\nZGVm\nZw==\n", #<Encoding:US-ASCII>]
["\x01\x02\xff\xff".unpack("Cc n"), "\xff".b.*(8).unpack("Q"), "abc".unpack("C5"), "\x01\x00\x00".unpack("v*"), "é!".unpack("U*"), "a \0b\0c".unpack("A3Z*a*"), "ab".unpack("B4H*"), "ab".unpack("b*"), "abc".unpack1("xC"), "abc".unpack("C", offset: 2)]
#=> [[1, 2, 65535], [18446744073709551615], [97, 98, 99, nil, nil], [1], [233, 33], ["a", "b", "c"], ["0110", "62"], ["1000011001000110"], 98, [99]]
["YWI=\n", "YQ", "Y Q=x=", "YQ==YQ==", "Y", "=YWJj", "YWJjZA"].map { |s| s.unpack1("m") }
#=> ["ab", "a", "a", "a", "", "abc", "abcd"]
"YQ".unpack("m0")
#=> raises ArgumentError
[].pack("C")
#=> raises ArgumentError
[1].pack("w") # declines
[Regexp.union("a.b", /c/i), Regexp.union([]), Regexp.union(%w[a|b]), Regexp.new("a/b", true), Regexp.escape("a b.*\n"), /a#{/b/m}/, /é/.options, /a/ == Regexp.new("a"), { /a/ => 1 }[/a/]]
#=> [/a\.b|(?i-mx:c)/, /(?!)/, /a\|b/, /a\/b/i, "a\\ b\\.\\*\\n", /a(?m-ix:b)/, 16, true, 1]
Regexp.new("(")
#=> raises RegexpError
m = "2024-01".match(/(?<year>\d+)-(?<month>\d+)(?<day>-\d+)?/); [m[:year], m["day"], m.named_captures, m.offset(:month), m.values_at(:year, -2), m, Regexp.last_match(1)]
#=> ["2024", nil, {"year"=>"2024", "month"=>"01", "day"=>nil}, [5, 7], ["2024", "01"], #<MatchData "2024-01" year:"2024" month:"01" day:nil>, "2024"]
if /(?<word>\w+)/ =~ " ab" then [word, $~.begin(0), $`] end
#=> ["ab", 1, " "]
case :abc when /b(.)/ then $1 end
#=> "c"
[:a <=> :b, :a.size, :"a b", :a=, :[], :"9", :abc[1], :a.upcase, %i[b a].sort, :a.to_proc.arity]
#=> [-1, 1, :"a b", :a=, :[], :"9", "b", :A, [:a, :b], -2]
s = "<a & 'é'>\"\r\n\n"; [s.encode(xml: :attr), s.encode(xml: :text), s.encode("US-ASCII", xml: :text), s.encode(universal_newline: true), s.encode(crlf_newline: true)]
#=> ["\"&lt;a &amp; &apos;é&apos;&gt;&quot;\r\n\n\"", "&lt;a &amp; 'é'&gt;\"\r\n\n", "&lt;a &amp; '&#xE9;'&gt;\"\r\n\n", "<a & 'é'>\"\n\n", "<a & 'é'>\"\r\r\n\r\n"]

# Ruby would match one letter with two, and refuse a file for a faulty expression.
"Straße" =~ /ss/i # declines
false && /(/ # declines
a = "x" * 300; a += "1"; b = a + "2"; c = a + "3"; a << "4"; b << "5"; [a, b, c].map { |s| s[299..] }
#=> ["x14", "x125", "x13"]
a = "x" * 300; a << "1"; b = "#{a}2"; c = "#{a}3"; a << "5"; [a[299..], b[299..], c[299..]]
#=> ["x15", "x12", "x13"]
a = "x" * 300; a.size; a << "é"; b = a[10..]; c = a + "é"; [a.size, b.size, c.size, b[-1], "#{a}y"[300]]
#=> [301, 291, 302, "é", "é"]
a = "x" * 600; a.size; b = a[0, 300]; b << "é"; a.chop!; a << "éz"; [a.size, a[-2], b.size, a.index("z")]
#=> [601, "é", 301, 600]
a = "x" * 300; a.size; a.replace("é" * 300); b = ("x" * 300); b.size; b[5] = "é"; [a.size, b.size, b[5]]
#=> [300, 300, "é"]
["É\u2C2F".downcase, "é\u2C5F".upcase, "\u2C5FÉ".capitalize, "\u2C2Fa".swapcase, "\u{1FAE0}", "\u2C2F" =~ /\u2C5F/i, "\u2C2F".casecmp?("\u2C5F")]
#=> ["é\u2C2F", "É\u2C5F", "\u2C5Fé", "\u2C2FA", "\u{1FAE0}", nil, false]
"é".gsub("\xA9", "x")
#=> raises RegexpError
"é".sub("\xC3", "x")
#=> raises RegexpError
"é".scan("\xC3")
#=> raises RegexpError
["é".b.gsub("\xC3".b, "x").bytes, "a\xFFb".gsub("a", "x").bytes]
#=> [[120, 169], [120, 255, 98]]
"a.b".sub(".", "x"); [$~.inspect, $~.regexp.source, $~.inspect]
#=> ["#<MatchData: .>", "\\.", "#<MatchData \".\">"]
["é".b <=> "é", "é" <=> "é".b, "a".b <=> "a", ["é", "é".b].sort.map(&:encoding)]
#=> [-1, 1, 0, [#<Encoding:ASCII-8BIT>, #<Encoding:UTF-8>]]
o = Object.new; def o.to_s; "\xFF".b; end; ["a#{o}", "#{o}a", "#{RuntimeError.new("\xFF".b)}"].map(&:encoding)
#=> [#<Encoding:ASCII-8BIT>, #<Encoding:ASCII-8BIT>, #<Encoding:ASCII-8BIT>]
e = RuntimeError.new("a"); [[e], [[e]], [1, e], [e, "é"], {e => 1}, {1 => e}, RuntimeError.new("é")].map { |v| v.inspect.encoding == Encoding::BINARY }
#=> [true, true, false, false, true, false, false]
[[["a".b]], ["a".b, ["b"]], [["a"], "é"], [[], "a".b]].map { |list| list.join.encoding }
#=> [#<Encoding:US-ASCII>, #<Encoding:ASCII-8BIT>, #<Encoding:UTF-8>, #<Encoding:US-ASCII>]
[-> { 1 / 0 }, -> { {}.fetch(1) }, -> { 1 + nil }, -> { [].freeze << 1 }, -> { Math.sqrt(-1) }, -> { raise "a" }].map { |work| work.call rescue $!.message.encoding == Encoding::BINARY }
#=> [true, true, true, true, true, false]
