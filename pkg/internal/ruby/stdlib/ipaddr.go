package stdlib

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// The address families, as Linux numbers them.
const (
	familyAny  = 0
	familyIPv4 = 2
	familyIPv6 = 10
)

var (
	ipaddrClass    = class("IPAddr").Include(interp.ComparableModule)
	ipaddrError    = interp.DefineClass(ipaddrClass, "Error", interp.ArgumentError)
	invalidAddress = interp.DefineClass(ipaddrClass, "InvalidAddressError", ipaddrError)
	invalidPrefix  = interp.DefineClass(ipaddrClass, "InvalidPrefixError", invalidAddress)
	invalidFamily  = interp.DefineClass(ipaddrClass, "AddressFamilyError", ipaddrError)
)

// ipAddress is the Data of an IPAddr. Its numbers never change.
type ipAddress struct {
	number, mask *big.Int
	family       int
	zone         string // with its %
}

var ipv4Ones, ipv6Ones = ones(32), ones(128)

func ones(count int) *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(count)), one)
}

func (a ipAddress) allOnes() *big.Int {
	if a.family == familyIPv4 {
		return ipv4Ones
	}
	return ipv6Ones
}

func (a ipAddress) bits() int              { return a.allOnes().BitLen() }
func (a ipAddress) bytes() []byte          { return a.number.FillBytes(make([]byte, a.bits()/8)) }
func (a ipAddress) hostMask() *big.Int     { return new(big.Int).Xor(a.allOnes(), a.mask) }
func (a ipAddress) first() *big.Int        { return new(big.Int).And(a.number, a.mask) }
func (a ipAddress) last() *big.Int         { return new(big.Int).Or(a.number, a.hostMask()) }
func (a ipAddress) netmask() string        { return a.with(a.mask).full() }
func (a ipAddress) in(network string) bool { return netip.MustParsePrefix(network).Contains(a.addr()) }

func (a ipAddress) addr() netip.Addr {
	address, _ := netip.AddrFromSlice(a.bytes())
	return address
}

// fail raises with the address's number, which is what Ruby's messages show, if there is one yet.
func (a ipAddress) fail(class *interp.Class, problem string) {
	if a.number == nil {
		interp.Raise(class, "%s: ", problem)
	}
	interp.Raise(class, "%s: %s", problem, a.number)
}

func (a ipAddress) with(number *big.Int) ipAddress {
	if number.Sign() < 0 || number.BitLen() > a.bits() {
		a.fail(invalidAddress, "invalid address")
	}
	a.number = number
	return a
}

func (a ipAddress) full() string { return a.addr().StringExpanded() }

func (a ipAddress) short() string {
	// Ruby ends both mapped and compatible addresses in dotted form, but only with no zone.
	data := a.bytes()
	switch text := a.addr().String(); {
	case a.family == familyIPv4:
		return text
	case a.zone != "" && a.addr().Is4In6():
		return fmt.Sprintf("::ffff:%x:%x%s", int(data[12])<<8|int(data[13]), int(data[14])<<8|int(data[15]), a.zone)
	case a.zone == "" && a.number.BitLen() > 16 && a.number.BitLen() <= 32:
		return "::" + netip.AddrFrom4([4]byte(data[12:])).String()
	default:
		return text + a.zone
	}
}

func (a ipAddress) reversed() string {
	labels := strings.Split(hex.EncodeToString(a.bytes()), "")
	if a.family == familyIPv4 {
		labels = strings.Split(a.full(), ".")
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

func (a ipAddress) withPrefix(length int) ipAddress {
	if length < 0 || length > a.bits() {
		a.fail(invalidPrefix, "invalid length")
	}
	a.mask = new(big.Int).Xor(a.allOnes(), ones(a.bits()-length))
	return a.with(a.first())
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (a ipAddress) withMask(text string) ipAddress {
	if isDigits(text) {
		if len(text) > 1 && text[0] == '0' {
			interp.Raise(invalidPrefix, "leading zeros in prefix")
		}
		length, _ := strconv.Atoi(text)
		return a.withPrefix(length)
	}
	mask := parseIP(text, familyAny)
	if mask.family != a.family {
		a.fail(invalidPrefix, "address family is not same")
	}
	if rest := new(big.Int).Xor(mask.number, mask.mask); rest.Cmp(ones(rest.BitLen())) != 0 {
		a.fail(invalidPrefix, "invalid mask "+text)
	}
	a.mask = mask.number
	return a.with(a.first())
}

var ipZone = regexp.MustCompile(`%\w+\z`)

func parseIP(text string, family int) ipAddress {
	text, mask, hasMask := strings.Cut(text, "/")
	var a ipAddress
	if len(text) > 1 && text[0] == '[' && text[len(text)-1] == ']' {
		text, family = text[1:len(text)-1], familyIPv6
	}
	if strings.Contains(text, "%") {
		a.zone = ipZone.FindString(text)
		text, family = strings.TrimSuffix(text, a.zone), familyIPv6
	}
	if family == familyAny || family == familyIPv4 {
		a.number, a.family = parseIPv4(text), familyIPv4
	}
	if a.number == nil {
		if family != familyAny && family != familyIPv6 {
			interp.Raise(invalidFamily, "address family mismatch")
		}
		a.number, a.family = parseIPv6(text), familyIPv6
	}
	a.mask = a.allOnes()
	if hasMask {
		return a.withMask(mask)
	}
	return a
}

// parseIPv4 returns nil unless text is four numbers with dots.
func parseIPv4(text string) *big.Int {
	octets := strings.SplitN(text, ".", 5)
	if len(octets) != 4 || slices.ContainsFunc(octets, func(octet string) bool { return !isDigits(octet) }) {
		return nil
	}
	number := 0
	for _, octet := range octets {
		part, _ := strconv.Atoi(octet)
		if part > 255 {
			ipAddress{}.fail(invalidAddress, "invalid address")
		}
		if len(octet) > 1 && octet[0] == '0' {
			ipAddress{}.fail(invalidAddress, "zero-filled number in IPv4 address is ambiguous")
		}
		number = number<<8 | part
	}
	return big.NewInt(int64(number))
}

func parseIPv6(text string) *big.Int {
	if strings.Contains(text, ":") {
		parseIPv4(text[strings.LastIndexByte(text, ':')+1:]) // for its own complaints
	}
	address, err := netip.ParseAddr(text)
	// Ruby allows one colon fewer than it could before a dotted end.
	if err != nil || !address.Is6() || address.Zone() != "" || strings.Contains(text, ".") && strings.Count(text, ":") > 6 {
		ipAddress{}.fail(invalidAddress, "invalid address")
	}
	return new(big.Int).SetBytes(address.AsSlice())
}

func bigOf(vm *interp.VM, v value) *big.Int {
	if large, ok := v.(*interp.Bignum); ok {
		return large.Big
	}
	return big.NewInt(int64(vm.ToInt(v)))
}

func ipFrom(vm *interp.VM, v value, family int) ipAddress {
	if text, ok := v.(*interp.String); ok {
		return parseIP(text.Text(), family)
	}
	if family == familyAny {
		interp.Raise(invalidFamily, "address family must be specified")
	} else if family != familyIPv4 && family != familyIPv6 {
		interp.Raise(invalidFamily, "unsupported address family: %d", family)
	}
	a := ipAddress{family: family}
	a.mask = a.allOnes()
	return a.with(bigOf(vm, vm.Send(v, "to_i")))
}

// other converts the argument of a method that takes an address.
func (a ipAddress) other(c call) ipAddress {
	if other, ok := interp.DataOf[ipAddress](c.Args[0]); ok {
		return other
	}
	if _, isText := c.Args[0].(*interp.String); isText {
		return ipFrom(c.VM, c.Args[0], familyAny)
	}
	return ipFrom(c.VM, c.Args[0], a.family)
}

func (a ipAddress) need(family int) ipAddress {
	if a.family != family && family == familyIPv4 {
		a.fail(invalidAddress, "not an IPv4 address")
	} else if a.family != family {
		a.fail(invalidAddress, "not an IPv6 address")
	}
	return a
}

func (a ipAddress) isCompatible() bool {
	return a.family == familyIPv6 && a.number.BitLen() > 1 && a.number.BitLen() <= 32
}
