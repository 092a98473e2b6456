package stdlib

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// resolvAddress is the Data of a Resolv::IPv4 or a Resolv::IPv6.
type resolvAddress struct{ netip.Addr }

func (a resolvAddress) IvarNames() []string { return []string{"@address"} }

func (a resolvAddress) Ivar(name string) (value, bool) {
	if name != "@address" {
		return nil, false
	}
	return binary(string(a.AsSlice())), true
}

func newResolvAddress(vm *interp.VM, address netip.Addr) value {
	if address.Is4() {
		return vm.NewObject(resolvIPv4, resolvAddress{address})
	}
	return vm.NewObject(resolvIPv6, resolvAddress{address})
}

var zeroGroups = regexp.MustCompile(`(^|:)0(:0)+(:|$)`)

// text shortens the first run of zeroes, where other libraries take the longest.
func (a resolvAddress) text() string {
	if a.Is4() {
		return a.String()
	}
	var groups []string
	for pair := range slices.Chunk(a.AsSlice(), 2) {
		groups = append(groups, fmt.Sprintf("%x", int(pair[0])<<8|int(pair[1])))
	}
	text := strings.Join(groups, ":")
	if run := zeroGroups.FindStringIndex(text); run != nil {
		return text[:run[0]] + "::" + text[run[1]:]
	}
	return text
}

func (a resolvAddress) reverseName() string {
	labels, zone := strings.Split(a.String(), "."), ".in-addr.arpa"
	if !a.Is4() {
		labels, zone = strings.Split(hex.EncodeToString(a.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

// addressOfReverseName undoes reverseName, as the host takes an address for a PTR record.
func addressOfReverseName(name string) string {
	if rest, found := strings.CutSuffix(name, ".in-addr.arpa"); found {
		labels := strings.Split(rest, ".")
		slices.Reverse(labels)
		return strings.Join(labels, ".")
	}
	digits := strings.Split(strings.TrimSuffix(name, ".ip6.arpa"), ".")
	slices.Reverse(digits)
	if raw, err := hex.DecodeString(strings.Join(digits, "")); err == nil && len(raw) == 16 {
		return netip.AddrFrom16([16]byte(raw)).String()
	}
	return name
}

func init() {
	for _, owner := range [...]*interp.Class{resolvIPv4, resolvIPv6} {
		owner.DefSingleton("create", 1, 1, func(c call) value {
			if interp.IsA(c.Args[0], owner) {
				return c.Args[0]
			}
			address, err := netip.ParseAddr(c.Str(0))
			if err != nil || address.Zone() != "" || address.Is4() != (owner == resolvIPv4) {
				return c.Unsupported()
			}
			return newResolvAddress(c.VM, address)
		})
		owner.DefPrivate("initialize", 0, many, call.Unsupported)
		owner.Def("== eql? inspect", 0, 1, call.Unsupported)
		owner.Def("to_name", 0, 0, func(c call) value {
			return c.NewObject(dnsNameClass, dnsName{state[resolvAddress](c).reverseName(), interp.UTF8})
		})
		reader(owner, "to_s", func(a resolvAddress) value { return str(a.text()) })
		reader(owner, "address", func(a resolvAddress) value { return binary(string(a.AsSlice())) })
	}
}
