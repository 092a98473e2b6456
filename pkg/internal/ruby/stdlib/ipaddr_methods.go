package stdlib

import (
	"fmt"
	"math/big"
	"slices"

	"troupe/pkg/internal/ruby/interp"
)

func init() {
	ipaddrClass.DefConst("IN4MASK", interp.NewInteger(ipv4Ones))
	ipaddrClass.DefConst("IN6MASK", interp.NewInteger(ipv6Ones))
	ipaddrClass.DefPrivate("initialize", 0, 2, func(c call) value {
		if len(c.Args) == 0 {
			return setState(c, parseIP("::", familyAny))
		}
		if len(c.Args) > 1 && c.Args[1] == nil {
			return c.Unsupported()
		}
		return setState(c, ipFrom(c.VM, c.Args[0], intOrZero(c.VM, c.Arg(1))))
	})
	ipaddrClass.DefSingleton("ntop new_ntoh", 1, 1, func(c call) value {
		data := c.Str(0)
		family := map[int]int{4: familyIPv4, 16: familyIPv6}[len(data)]
		if family == familyAny {
			interp.Raise(invalidFamily, "unsupported address family")
		}
		text := str(ipAddress{number: new(big.Int).SetBytes([]byte(data)), family: family}.full())
		if c.Name() == "ntop" {
			return text
		}
		return c.Send(c.Self, "new", text)
	})
	ipaddrClass.DefPrivate("_to_string", 1, 1, func(c call) value {
		if interp.ClassOf(c.Args[0]) != interp.IntegerClass {
			return c.Unsupported()
		}
		return str(state[ipAddress](c).with(bigOf(c.VM, c.Args[0])).full())
	})
	defineIPReaders()
	defineIPComparisons()
	defineIPArithmetic()
}

func defineIPReaders() {
	for names, read := range map[string]func(ipAddress) value{
		"family":       func(a ipAddress) value { return interp.Int(a.family) },
		"to_i":         func(a ipAddress) value { return interp.NewInteger(a.number) },
		"to_s":         func(a ipAddress) value { return str(a.short()) },
		"to_string":    func(a ipAddress) value { return str(a.full() + a.zone) },
		"netmask":      func(a ipAddress) value { return str(a.netmask()) },
		"prefix":       func(a ipAddress) value { return interp.Int(a.bits() - a.hostMask().BitLen()) },
		"hton":         func(a ipAddress) value { return binary(string(a.bytes())) },
		"zone_id":      func(a ipAddress) value { return strOrNil(a.need(familyIPv6).zone) },
		"ip6_arpa":     func(a ipAddress) value { return str(a.need(familyIPv6).reversed() + ".ip6.arpa") },
		"ip6_int":      func(a ipAddress) value { return str(a.need(familyIPv6).reversed() + ".ip6.int") },
		"ipv4?":        func(a ipAddress) value { return interp.Bool(a.family == familyIPv4) },
		"ipv6?":        func(a ipAddress) value { return interp.Bool(a.family == familyIPv6) },
		"ipv4_mapped?": func(a ipAddress) value { return interp.Bool(a.addr().Is4In6()) },
		"ipv4_compat?": func(a ipAddress) value { return interp.Bool(a.isCompatible()) },
		"hash":         func(a ipAddress) value { return interp.Int(interp.HashCode(str(a.full()+a.netmask()+a.zone)) >> 2) },
		"reverse": func(a ipAddress) value {
			if a.family == familyIPv4 {
				return str(a.reversed() + ".in-addr.arpa")
			}
			return str(a.reversed() + ".ip6.arpa")
		},
	} {
		reader(ipaddrClass, names, read)
	}
	for name, networks := range map[string][]string{
		"loopback?":   {"127.0.0.0/8", "::1/128"},
		"private?":    {"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"},
		"link_local?": {"169.254.0.0/16", "fe80::/10"},
	} {
		reader(ipaddrClass, name, func(a ipAddress) value { return interp.Bool(slices.ContainsFunc(networks, a.in)) })
	}
	ipaddrClass.Def("inspect", 0, 0, func(c call) value {
		a, version := state[ipAddress](c), 6
		if a.family == familyIPv4 {
			version = 4
		}
		return str(fmt.Sprintf("#<%s: IPv%d:%s%s/%s>", interp.ClassOf(c.Self).Name(), version, a.full(), a.zone, a.netmask()))
	})
	ipaddrClass.Def("to_range", 0, 0, func(c call) value {
		a := state[ipAddress](c)
		end := func(number *big.Int) value {
			return c.NewObject(interp.ClassOf(c.Self), ipAddress{number: number, mask: a.allOnes(), family: a.family})
		}
		return &interp.Range{From: end(a.first()), To: end(a.last())}
	})
}

func defineIPComparisons() {
	compare := func(c call) (order value) {
		a := state[ipAddress](c)
		c.Rescue(func() {
			if other := a.other(c); other.family == a.family {
				order = interp.Int(a.number.Cmp(other.number))
			}
		})
		return order
	}
	ipaddrClass.Def("<=>", 1, 1, compare)
	ipaddrClass.Def("==", 1, 1, func(c call) value { return interp.Bool(compare(c) == interp.Int(0)) })
	ipaddrClass.Def("eql?", 1, 1, func(c call) value {
		return interp.Bool(interp.ClassOf(c.Self) == interp.ClassOf(c.Args[0]) && c.Inspect(c.Self) == c.Inspect(c.Args[0]))
	})
	ipaddrClass.Def("include? ===", 1, 1, func(c call) value {
		a := state[ipAddress](c)
		other := a.other(c)
		return interp.Bool(a.family == other.family && a.first().Cmp(other.first()) <= 0 && a.last().Cmp(other.last()) >= 0)
	})
}

func maskIP(c call, a ipAddress) ipAddress {
	switch mask := c.Args[0].(type) {
	case *interp.String:
		return a.withMask(mask.Text())
	case interp.Int:
		return a.withPrefix(int(mask))
	}
	panic(c.Declined("an IPAddr mask of class %s", interp.ClassOf(c.Args[0]).Name()))
}

func defineIPArithmetic() {
	derive := func(names string, count int, change func(c call, a ipAddress) ipAddress) {
		ipaddrClass.Def(names, count, count, func(c call) value {
			return c.NewObject(interp.ClassOf(c.Self), change(c, state[ipAddress](c)))
		})
	}
	derive("mask", 1, maskIP)
	derive("&", 1, func(c call, a ipAddress) ipAddress { return a.with(new(big.Int).And(a.number, a.other(c).number)) })
	derive("|", 1, func(c call, a ipAddress) ipAddress { return a.with(new(big.Int).Or(a.number, a.other(c).number)) })
	derive("~", 0, func(_ call, a ipAddress) ipAddress { return a.with(new(big.Int).Xor(a.number, a.allOnes())) })
	derive("succ", 0, func(_ call, a ipAddress) ipAddress { return a.with(new(big.Int).Add(a.number, big.NewInt(1))) })
	derive("<< >>", 1, func(c call, a ipAddress) ipAddress {
		shifted := bigOf(c.VM, c.Send(interp.NewInteger(a.number), c.Name(), c.Args[0]))
		if c.Name() == "<<" {
			shifted = new(big.Int).And(shifted, a.allOnes())
		}
		return a.with(shifted)
	})
	derive("ipv4_mapped", 0, func(_ call, a ipAddress) ipAddress {
		number := new(big.Int).Or(a.need(familyIPv4).number, big.NewInt(0xffff<<32))
		return ipAddress{number: number, mask: new(big.Int).Xor(ipv6Ones, a.hostMask()), family: familyIPv6}
	})
	derive("ipv4_compat", 0, func(_ call, a ipAddress) ipAddress {
		return ipAddress{number: a.need(familyIPv4).number, mask: a.mask, family: familyIPv6}
	})
	derive("native", 0, func(_ call, a ipAddress) ipAddress {
		if !a.addr().Is4In6() && !a.isCompatible() {
			return a
		}
		return ipAddress{number: new(big.Int).And(a.number, ipv4Ones), mask: new(big.Int).And(a.mask, ipv4Ones), family: familyIPv4}
	})
	ipaddrClass.Def("prefix=", 1, 1, func(c call) value {
		a := state[ipAddress](c)
		if _, ok := c.Args[0].(interp.Int); !ok {
			a.fail(invalidPrefix, "prefix must be an integer")
		}
		setState(c, maskIP(c, a))
		return c.Self
	})
}

// Ivar gives what modules read, from the time before IPAddr had netmask and prefix.
func (a ipAddress) Ivar(name string) (value, bool) {
	switch name {
	case "@family":
		return interp.Int(a.family), true
	case "@addr":
		return interp.NewInteger(a.number), true
	case "@mask_addr":
		return interp.NewInteger(a.mask), true
	case "@zone_id":
		return strOrNil(a.zone), true
	}
	return nil, false
}

func (ipAddress) IvarNames() []string { return []string{"@family", "@addr", "@zone_id", "@mask_addr"} }
func (ipAddress) Live()               {}
