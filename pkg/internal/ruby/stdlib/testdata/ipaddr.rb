a = IPAddr.new("192.168.1.77/24"); [a, a.to_s, a.prefix, a.netmask, a.to_i, a.family, a.to_range, a.succ, a.reverse, a.hton, a.private?]
#=> [#<IPAddr: IPv4:192.168.1.0/255.255.255.0>, "192.168.1.0", 24, "255.255.255.0", 3232235776, 2, #<IPAddr: IPv4:192.168.1.0/255.255.255.255>..#<IPAddr: IPv4:192.168.1.255/255.255.255.255>, #<IPAddr: IPv4:192.168.1.1/255.255.255.0>, "0.1.168.192.in-addr.arpa", "\xC0\xA8\x01\x00", true]
a = IPAddr.new("fe80::1:2%eth0/64"); [a, a.to_s, a.to_string, a.zone_id, a.ip6_arpa, a.link_local?, a.to_range.last.to_s]
#=> [#<IPAddr: IPv6:fe80:0000:0000:0000:0000:0000:0000:0000%eth0/ffff:ffff:ffff:ffff:0000:0000:0000:0000>, "fe80::%eth0", "fe80:0000:0000:0000:0000:0000:0000:0000%eth0", "%eth0", "0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.e.f.ip6.arpa", true, "fe80::ffff:ffff:ffff:ffff"]
%w[:: ::1 1:: ::1.2.3.4 ::ffff:1.2.3.4 1:0:0:2:0:0:0:3 1:0:0:2:0:0:3:4 1:0:2:3:4:5:6:7 ::ffff:1 ::1:0 [::2] 1:2:3:4:5:6:7:: ::2:3:4:5:6:7:8 ::ffff:0:1%a A::B 0:0:1:0:0:0:0:0 1:2:3:4:5:6:1.2.3.4].map { |t| IPAddr.new(t).to_s }
#=> ["::", "::1", "1::", "::1.2.3.4", "::ffff:1.2.3.4", "1:0:0:2::3", "1::2:0:0:3:4", "1:0:2:3:4:5:6:7", "::255.255.0.1", "::0.1.0.0", "::2", "1:2:3:4:5:6:7:0", "0:2:3:4:5:6:7:8", "::ffff:0:1%a", "a::b", "0:0:1::", "1:2:3:4:5:6:102:304"]
["", "a", "1.2.3", "1.2.3.256", "01.2.3.4", "1.2.3.4/33", "1.2.3.4/08", "1.2.3.4/", "1.2.3.4/255.0.255.0", "1.2.3.4/::", "::/129", "1::2::3", "[1.2.3.4]", " 1.2.3.4", "1::2:3:4:5:1.2.3.4", "::1:2:3:4:5:1.2.3.4", "::01.2.3.4", "1:2:3:4::5:6:7:8", "::1%", "1.2.3.4/-1"].map { |t| IPAddr.new(t) rescue [$!.class, $!.message] }
#=> [[IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "zero-filled number in IPv4 address is ambiguous: "], [IPAddr::InvalidPrefixError, "invalid length: 16909060"], [IPAddr::InvalidPrefixError, "leading zeros in prefix"], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidPrefixError, "invalid mask 255.0.255.0: 16909060"], [IPAddr::InvalidPrefixError, "address family is not same: 16909060"], [IPAddr::InvalidPrefixError, "invalid length: 0"], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "], #<IPAddr: IPv6:0001:0000:0002:0003:0004:0005:0102:0304/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff>, [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "zero-filled number in IPv4 address is ambiguous: "], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "], [IPAddr::InvalidAddressError, "invalid address: "]]
[IPAddr.new(1, Socket::AF_INET), IPAddr.new(1, Socket::AF_INET6), IPAddr.new, IPAddr.new("1.2.3.4/255.255.0.0"), IPAddr.new_ntoh("abcd"), IPAddr.ntop("a" * 16)]
#=> [#<IPAddr: IPv4:0.0.0.1/255.255.255.255>, #<IPAddr: IPv6:0000:0000:0000:0000:0000:0000:0000:0001/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff>, #<IPAddr: IPv6:0000:0000:0000:0000:0000:0000:0000:0000/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff>, #<IPAddr: IPv4:1.2.0.0/255.255.0.0>, #<IPAddr: IPv4:97.98.99.100/255.255.255.255>, "6161:6161:6161:6161:6161:6161:6161:6161"]
IPAddr.new(1)
#=> raises IPAddr::AddressFamilyError
IPAddr.new(nil)
#=> raises IPAddr::AddressFamilyError
IPAddr.new("::1", Socket::AF_INET)
#=> raises IPAddr::AddressFamilyError
IPAddr.new("1.2.3.4", Socket::AF_INET6)
#=> raises IPAddr::InvalidAddressError
IPAddr.new("255.255.255.255").succ
#=> raises IPAddr::InvalidAddressError
a = IPAddr.new("10.0.0.0/8"); [a.include?("10.1.0.0/16"), a === IPAddr.new("11.0.0.1"), a.include?("::1"), a.include?(0x0a000001), a == "10.0.0.0", a == "x", a <=> "::", a < IPAddr.new("10.0.0.1"), a == nil]
#=> [true, false, false, true, true, false, nil, true, false]
a = IPAddr.new("10.1.2.3"); [a.mask(16), a.mask("8"), a & "255.0.0.0", a | 255, ~a, a << 8, a >> 8, a.ipv4_mapped, a.ipv4_mapped.native, a.ipv4_compat.ipv4_compat?]
#=> [#<IPAddr: IPv4:10.1.0.0/255.255.0.0>, #<IPAddr: IPv4:10.0.0.0/255.0.0.0>, #<IPAddr: IPv4:10.0.0.0/255.255.255.255>, #<IPAddr: IPv4:10.1.2.255/255.255.255.255>, #<IPAddr: IPv4:245.254.253.252/255.255.255.255>, #<IPAddr: IPv4:1.2.3.0/255.255.255.255>, #<IPAddr: IPv4:0.10.1.2/255.255.255.255>, #<IPAddr: IPv6:0000:0000:0000:0000:0000:ffff:0a01:0203/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff>, #<IPAddr: IPv4:10.1.2.3/255.255.255.255>, true]
IPAddr.new("10.0.0.0/30").to_range.map(&:to_s)
#=> ["10.0.0.0", "10.0.0.1", "10.0.0.2", "10.0.0.3"]
r = IPAddr.new("10.0.0.0/29").to_range; [r.first(2), r.to_a[1], r.count, r.last, r.include?(IPAddr.new("10.0.0.3"))]
#=> [[#<IPAddr: IPv4:10.0.0.0/255.255.255.255>, #<IPAddr: IPv4:10.0.0.1/255.255.255.255>], #<IPAddr: IPv4:10.0.0.1/255.255.255.255>, 8, #<IPAddr: IPv4:10.0.0.7/255.255.255.255>, true]
a = IPAddr.new("10.1.2.3"); b = a.dup; b.prefix = 8; [a, b, b.instance_variable_get(:@mask_addr), [a, a.dup, b].uniq, [a, b].sort]
#=> [#<IPAddr: IPv4:10.1.2.3/255.255.255.255>, #<IPAddr: IPv4:10.0.0.0/255.0.0.0>, 4278190080, [#<IPAddr: IPv4:10.1.2.3/255.255.255.255>, #<IPAddr: IPv4:10.0.0.0/255.0.0.0>], [#<IPAddr: IPv4:10.0.0.0/255.0.0.0>, #<IPAddr: IPv4:10.1.2.3/255.255.255.255>]]
[IPAddr.const_defined?(:InvalidAddressError), IPAddr.new("::1").respond_to?(:nothing)]
#=> [true, false]
["1.2.3.4", "1.2.3.04", "1.2.3.256", "::1", "1::2::3", "fe80::1%a", "::1.2.3.4", "a"].map { |t| [Resolv::IPv4::Regex.match?(t), Resolv::IPv6::Regex.match?(t), Resolv::AddressRegex.match?(t)] }
#=> [[true, false, true], [false, false, false], [false, false, false], [false, true, true], [false, false, false], [false, true, true], [false, true, true], [false, false, false]]
