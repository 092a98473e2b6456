package stdlib

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
)

var (
	socketError  = interp.DefineClass(interp.ObjectClass, "SocketError", interp.StandardError)
	resolvClass  = class("Resolv")
	resolvError  = interp.DefineClass(resolvClass, "ResolvError", interp.StandardError)
	dnsClass     = interp.DefineClass(resolvClass, "DNS", interp.ObjectClass)
	dnsNameClass = interp.DefineClass(dnsClass, "Name", interp.ObjectClass)
	resolvIPv4   = interp.DefineClass(resolvClass, "IPv4", interp.ObjectClass).Prependable()
	resolvIPv6   = interp.DefineClass(resolvClass, "IPv6", interp.ObjectClass).Prependable()
)

// dnsName is the Data of a Resolv::DNS::Name.
type dnsName struct {
	text     string
	encoding interp.Encoding
}

func resolve(vm *interp.VM, record host.Record, name string) []string {
	if record == host.PTR {
		name = addressOfReverseName(name)
	}
	answers, err := hostOf(vm).Resolve(vm.Budget.Context(), record, name)
	vm.Budget.CheckDeadline()
	if host.Guard(err) != nil {
		vm.Decline("Ruby's answer to a DNS failure: %v", err)
	}
	if record == host.TXT {
		return answers
	}
	trimmed := make([]string, len(answers))
	for i, answer := range answers {
		trimmed[i] = strings.TrimSuffix(answer, ".")
	}
	return trimmed
}

func isAddress(text string) bool { _, err := netip.ParseAddr(text); return err == nil }

func addressesOf(vm *interp.VM, name string) []string {
	if isAddress(name) {
		return []string{name}
	}
	return resolve(vm, host.Addresses, name)
}

// listedAddresses returns what the hosts file has for a name, in Resolv's order. Without leave to read it, that is only the loopback.
func listedAddresses(vm *interp.VM, name string, resolved []string) (listed []string) {
	content, err := hostOf(vm).ReadFile("/etc/hosts")
	if err != nil {
		return slices.DeleteFunc(slices.Clone(resolved), func(text string) bool { return !net.ParseIP(text).IsLoopback() })
	}
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 && slices.Contains(words[1:], name) {
			listed = append(listed, words[0])
		}
	}
	slices.Reverse(listed)
	return listed
}

// resolvAddresses is Resolv's own search: the hosts file, which it reads as bytes, or else DNS.
func resolvAddresses(c call) value {
	const complaint = "no address"
	name := c.Str(0)
	if isAddress(name) {
		return answerAs(c, []string{name}, func(string) value { return c.Args[0] }, complaint)
	}
	resolved := resolve(c.VM, host.Addresses, name)
	if len(resolved) > 0 {
		if listed := listedAddresses(c.VM, name, resolved); len(listed) > 0 {
			return answerAs(c, listed, binary, complaint)
		}
	}
	var four, six []string
	for _, text := range resolved {
		if address, err := netip.ParseAddr(text); err != nil || address.Is4() {
			four = append(four, text)
		} else if serverOf(c.VM).IPv6 {
			six = append(six, resolvAddress{address}.text())
		}
	}
	return answerAs(c, append(four, six...), str, complaint)
}

// dnsText wraps a name or an address in its class. What comes off the wire is bytes.
func dnsText(vm *interp.VM, text string) value {
	if address, err := netip.ParseAddr(text); err == nil {
		return newResolvAddress(vm, address)
	}
	return vm.NewObject(dnsNameClass, dnsName{text, interp.Binary})
}

// answerAs serves getX, getXs and each_X, which differ in how they hand over the answers.
func answerAs(c call, answers []string, convert func(string) value, complaint string) value {
	found := make([]value, len(answers))
	for i, answer := range answers {
		found[i] = convert(answer)
	}
	switch name := c.Name(); {
	case strings.HasPrefix(name, "each_"):
		for _, answer := range found {
			c.Yield(answer)
		}
		return nil
	case strings.HasSuffix(name, "es"):
		return interp.NewArray(found...)
	case len(found) == 0:
		interp.Raise(resolvError, "%s for %s", complaint, c.ToS(c.Args[0]))
	}
	return found[0]
}

const (
	addressMethods = "getaddress getaddresses each_address"
	nameMethods    = "getname getnames each_name"
)

func init() {
	interp.DefineClass(resolvClass, "ResolvTimeout", timeoutError)
	for _, define := range [...]func(string, int, int, interp.Func){resolvClass.Def, resolvClass.DefSingleton} {
		define(addressMethods, 1, 1, resolvAddresses)
		define(nameMethods, 1, 1, func(c call) value { return answerAs(c, resolve(c.VM, host.PTR, c.Str(0)), binary, "no name") })
	}
	// A resolver with servers of its own would bypass the host.
	plain := func(c call) value {
		if c.Arg(0) != nil {
			c.Unsupported()
		}
		return nil
	}
	resolvClass.DefPrivate("initialize", 0, 1, plain)
	dnsClass.DefPrivate("initialize", 0, 1, plain)
	dnsClass.DefSingleton("open", 0, 1, func(c call) value { return closing(c, c.Send(c.Self, "new", c.Args...)) })
	dnsClass.Def("close timeouts=", 0, 1, func(call) value { return nil })
	const silence = "DNS result has no information"
	dnsClass.Def(addressMethods, 1, 1, func(c call) value {
		answers := resolve(c.VM, host.A, c.ToS(c.Args[0]))
		if serverOf(c.VM).IPv6 {
			answers = append(answers, resolve(c.VM, host.AAAA, c.ToS(c.Args[0]))...)
		}
		return answerAs(c, answers, func(text string) value { return dnsText(c.VM, text) }, silence)
	})
	dnsClass.Def(nameMethods, 1, 1, func(c call) value {
		return answerAs(c, resolve(c.VM, host.PTR, c.ToS(c.Args[0])), func(text string) value { return dnsText(c.VM, text) }, silence)
	})
	dnsClass.Def("getresource getresources each_resource", 2, 2, func(c call) value {
		kind, ok := c.Args[1].(*interp.Class)
		if !ok || !slices.Contains(recordClasses, kind) {
			return c.Unsupported()
		}
		answers := resolve(c.VM, kind.Data.(host.Record), c.ToS(c.Args[0]))
		return answerAs(c, answers, func(text string) value { return c.NewObject(kind, text) }, silence)
	})
	reader(dnsNameClass, "to_s", func(name dnsName) value { return interp.NewEncoded(name.text, name.encoding) })
	dnsNameClass.Def("== eql? inspect", 0, 1, call.Unsupported)
	defineAddressPatterns()
	defineSockets()
}

var recordClasses = defineRecords(map[host.Record]string{
	host.A: "address", host.AAAA: "address", host.CNAME: "name", host.NS: "name", host.PTR: "name",
	host.MX: "preference exchange", host.SRV: "priority weight port target", host.TXT: "",
})

// defineRecords makes the classes of records, given the names of the words in the host's answers.
func defineRecords(fields map[host.Record]string) (classes []*interp.Class) {
	resource := interp.DefineClass(dnsClass, "Resource", interp.ObjectClass)
	resource.Def("== eql? inspect", 0, 1, call.Unsupported)
	// The host does not say, and any resolver may give a record in its last second.
	resource.Def("ttl", 0, 0, func(call) value { return interp.Int(0) })
	internet := interp.DefineModule(resource, "IN")
	for record, names := range fields {
		kind := interp.DefineClass(internet, string(record), resource)
		kind.Data, classes = record, append(classes, kind)
		for i, name := range strings.Fields(names) {
			kind.Def(name, 0, 0, func(c call) value {
				word := strings.Split(state[string](c)+"   ", " ")[i]
				if isDigits(word) {
					return decimalInteger(word)
				}
				return dnsText(c.VM, word)
			})
		}
		if record == host.TXT {
			reader(kind, "data", binary)
			reader(kind, "strings", func(text string) value { return interp.NewArray(chunks(text)...) })
		}
	}
	return classes
}

// chunks cuts text as DNS must have, since the host joins the strings of a record.
func chunks(text string) (pieces []value) {
	const size = 255
	for ; len(text) > size; text = text[size:] {
		pieces = append(pieces, binary(text[:size]))
	}
	return append(pieces, binary(text))
}

func defineAddressPatterns() {
	const (
		octet  = `(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])`
		ipv4   = `\A` + octet + `\.` + octet + `\.` + octet + `\.` + octet + `\z`
		group  = `[0-9A-Fa-f]{1,4}`
		groups = `(?:` + group + `(?::` + group + `)*)?`
		dotted = `\d+\.\d+\.\d+\.\d+`
		zone   = `%[-0-9A-Za-z._~]+`
		ipv6   = `\A(?:(?:` + group + `:){7}` + group + `|` + groups + `::` + groups + `|(?:` + group + `:){6}` + dotted +
			`|` + groups + `::(?:` + group + `:)*` + dotted + `|[Ff][Ee]80(?:(?::` + group + `){7}|(?::` + group + `)*::` + groups + `)` + zone + `)\z`
	)
	pattern := func(source string) func(*interp.VM) value {
		return func(vm *interp.VM) value { return vm.Send(interp.RegexpClass, "new", str(source)) }
	}
	resolvIPv4.DefLazyConst("Regex", pattern(ipv4))
	resolvIPv6.DefLazyConst("Regex", pattern(ipv6))
	resolvClass.DefLazyConst("AddressRegex", pattern(ipv4+"|"+ipv6))
}

func defineSockets() {
	socket, addrinfo := class("Socket"), class("Addrinfo")
	constants := interp.DefineModule(socket, "Constants")
	for name, number := range map[string]interp.Int{
		"AF_UNSPEC": familyAny, "AF_INET": familyIPv4, "AF_INET6": familyIPv6, "PF_INET": familyIPv4, "PF_INET6": familyIPv6, "SOCK_STREAM": 1, "SOCK_DGRAM": 2,
	} {
		socket.DefConst(name, number)
		constants.DefConst(name, number)
	}
	ipSocket := class("IPSocket")
	ipSocket.DefSingleton("getaddress", 1, 1, func(c call) value { return binary(addressInfo(c, nil)[0]) })
	for _, owner := range [...]*interp.Class{socket, ipSocket, addrinfo} {
		owner.DefPrivate("initialize", 0, many, call.Unsupported)
	}
	socket.DefSingleton("getaddrinfo", 2, 4, func(c call) value {
		return eachEndpoint(c, func(address string, kind, protocol interp.Int) value {
			name, family := "AF_INET", interp.Int(familyIPv4)
			if strings.Contains(address, ":") {
				name, family = "AF_INET6", familyIPv6
			}
			return interp.NewArray(str(name), interp.Int(intOrZero(c.VM, c.Args[1])), binary(address), binary(address), family, kind, protocol)
		})
	})
	addrinfo.DefSingleton("getaddrinfo", 2, 4, func(c call) value {
		return eachEndpoint(c, func(address string, _, _ interp.Int) value { return c.NewObject(addrinfo, address) })
	})
	addrinfo.DefSingleton("ip", 1, 1, func(c call) value { return c.NewObject(addrinfo, addressInfo(c, nil)[0]) })
	addrinfo.Def("inspect to_s", 0, 0, call.Unsupported)
	reader(addrinfo, "ip_address", binary)
	reader(addrinfo, "ipv4?", func(address string) value { return interp.Bool(!strings.Contains(address, ":")) })
	reader(addrinfo, "ipv6?", func(address string) value { return interp.Bool(strings.Contains(address, ":")) })
}

// socketOption reads a constant that is given as a number, or as a name with or without its prefix.
func socketOption(c call, given value, prefix string) int {
	switch given.(type) {
	case nil, interp.Int:
		return intOrZero(c.VM, given)
	}
	return c.ToInt(c.Const(interp.ObjectClass, "Socket::"+prefix+strings.TrimPrefix(c.ToName(given), prefix)))
}

// addressInfo returns at least one address of the name in the first argument.
func addressInfo(c call, wanted value) []string {
	family := socketOption(c, wanted, "AF_")
	if name, ok := c.Args[0].(*interp.String); !ok || name.Text() == "" {
		c.Unsupported()
	}
	addresses := slices.DeleteFunc(addressesOf(c.VM, c.Str(0)), func(address string) bool {
		return family != familyAny && strings.Contains(address, ":") != (family == familyIPv6)
	})
	if len(addresses) == 0 {
		interp.Raise(socketError, "getaddrinfo: Name or service not known")
	}
	return addresses
}

func eachEndpoint(c call, convert func(address string, kind, protocol interp.Int) value) value {
	if _, isService := c.Args[1].(*interp.String); isService {
		return c.Unsupported()
	}
	endpoints, wanted := interp.NewArray(), socketOption(c, c.Arg(3), "SOCK_")
	for _, address := range addressInfo(c, c.Arg(2)) {
		for i, protocol := range [...]interp.Int{6, 17, 0} { // of streams, datagrams and raw sockets
			if wanted == 0 || wanted == i+1 {
				endpoints.Push(convert(address, interp.Int(i+1), protocol))
			}
		}
	}
	return endpoints
}
