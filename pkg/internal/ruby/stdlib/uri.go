package stdlib

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

var (
	uriModule        = module("URI")
	uriError         = interp.DefineClass(uriModule, "Error", interp.StandardError)
	invalidURI       = interp.DefineClass(uriModule, "InvalidURIError", uriError)
	invalidComponent = interp.DefineClass(uriModule, "InvalidComponentError", uriError)
	genericURI       = interp.DefineClass(uriModule, "Generic", interp.ObjectClass).Include(uriModule).Internals("@scheme @user @password @host @port @path @query @opaque @fragment @parser")
	httpURI          = interp.DefineClass(uriModule, "HTTP", genericURI)
	httpsURI         = interp.DefineClass(uriModule, "HTTPS", httpURI)
	ftpURI           = interp.DefineClass(uriModule, "FTP", genericURI)
	fileURI          = interp.DefineClass(uriModule, "File", genericURI)
	ldapURI          = interp.DefineClass(uriModule, "LDAP", genericURI)
	ldapsURI         = interp.DefineClass(uriModule, "LDAPS", ldapURI)

	uriClasses   = map[string]*interp.Class{"http": httpURI, "https": httpsURI, "ftp": ftpURI, "file": fileURI, "ldap": ldapURI, "ldaps": ldapsURI}
	defaultPorts = map[*interp.Class]value{httpURI: interp.Int(80), httpsURI: interp.Int(443), ftpURI: interp.Int(21), ldapURI: interp.Int(389), ldapsURI: interp.Int(636)}
)

// part is a component of a URI, which can be absent, or present and empty.
type part struct {
	text string
	set  bool
}

func (p part) value() value {
	if !p.set {
		return nil
	}
	return str(p.text)
}

func (p part) between(prefix, suffix string) string {
	if !p.set {
		return ""
	}
	return prefix + p.text + suffix
}

// uri is the Data of a URI.
type uri struct {
	class                                                       *interp.Class
	scheme, user, password, host, path, opaque, query, fragment part
	port                                                        value
	shared                                                      bool // the embedder has a copy, which a change would not reach
}

// Copy is for dup.
func (u uri) Copy() any {
	u.shared = false
	return u
}

// SharedURI returns the object for a URI of the embedder's. Changing it declines.
func SharedURI(vm *interp.VM, text string) interp.Value {
	u := parseURI(vm, str(text))
	u.shared = true
	return vm.NewObject(u.class, u)
}

// ShareURI returns the text of v, if it is a URI of which that tells all. Changing it then declines.
func ShareURI(vm *interp.VM, v interp.Value) (text string, ok bool) {
	u, ok := interp.DataOf[uri](v)
	if !ok || interp.ClassOf(v) != u.class {
		return "", false
	}
	text = u.text(vm)
	var again uri
	if vm.Rescue(func() { again = parseURI(vm, str(text)) }) != nil || again != u.Copy() {
		return "", false
	}
	u.shared = true
	v.(*interp.Object).Data = u
	return text, true
}

// uriGrammar is RFC 3986, which Ruby follows but for allowing anything in a query.
var uriGrammar = sync.OnceValue(func() map[string]*regexp.Regexp {
	text := func(extra string) string { return `(?:%[0-9A-Fa-f]{2}|[\w!$&'()*+,;=.~` + extra + `-])*` }
	grammar := map[string]*regexp.Regexp{}
	for name, source := range map[string]string{
		"":         `(?s)(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://(?:([^/?#@]*)@)?(\[[^/?#]*\]|[^/?#:]+)?(?::(\d*))?(/[^?#]*)?|([^?#]*))(?:\?([^#]*))?(?:#(.*))?`,
		"scheme":   `[A-Za-z][A-Za-z0-9+.-]*`,
		"user":     text(":"),
		"password": text(":"),
		"host":     text(""),
		"path":     text(":@/"),
		"fragment": text(":@/?"),
	} {
		grammar[name] = regexp.MustCompile(`\A(?:` + source + `)\z`)
	}
	return grammar
})

func fitsURI(component, text string) bool {
	if component == "host" && strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		address, err := netip.ParseAddr(text[1 : len(text)-1])
		return err == nil && address.Is6() && address.Zone() == ""
	}
	return uriGrammar()[component].MatchString(text)
}

func parseURI(vm *interp.VM, given value) uri {
	declineBytes(vm, given)
	source, isText := given.(*interp.String)
	if !isText {
		interp.Raise(invalidURI, "bad URI(is not URI?): %s", vm.Inspect(given))
	}
	text := source.Text()
	if !rubyfmt.IsASCII(text) {
		interp.Raise(invalidURI, "URI must be ascii only %s", rubyfmt.Dump(text))
	}
	match := uriGrammar()[""].FindStringSubmatchIndex(text)
	group := func(n int) part {
		if match == nil || match[2*n] < 0 {
			return part{}
		}
		return part{text[match[2*n]:match[2*n+1]], true}
	}
	u := uri{scheme: group(1), host: group(3), path: part{group(5).text + group(6).text, true}, fragment: group(8)}
	firstSegment, _, _ := strings.Cut(u.path.text, "/")
	if strings.HasPrefix(u.host.text, "[") && (!u.scheme.set || strings.HasPrefix(u.host.text, "[v")) {
		vm.Decline("a URI with this kind of host")
	}
	if match == nil || !fitsURI("user", group(2).text) || !fitsURI("host", u.host.text) || !fitsURI("path", u.path.text) ||
		!fitsURI("fragment", u.fragment.text) || !u.scheme.set && strings.Contains(firstSegment, ":") || strings.HasPrefix(group(6).text, "//") {
		interp.Raise(invalidURI, "bad URI(is not URI?): %s", rubyfmt.Inspect(text))
	}
	u.scheme.text = strings.ToLower(u.scheme.text)
	u.setUserinfo(group(2))
	if u.class = uriClasses[u.scheme.text]; u.class == nil {
		u.class = genericURI
	}
	u.port = defaultPorts[u.class]
	if group(4).text != "" {
		u.port = decimalInteger(group(4).text)
	}
	if u.scheme.set && firstSegment != "" {
		u.opaque, u.path = (part{u.path.text + group(7).between("?", ""), true}), (part{})
		if u.class != genericURI && !u.class.Inherits(httpURI) {
			vm.Decline("a %s URI with no //", u.scheme.text)
		}
	} else {
		u.query = escapedQuery(group(7))
	}
	u.applyScheme(vm)
	return u
}

// applyScheme follows the habits of the scheme's class, or declines them.
func (u *uri) applyScheme(vm *interp.VM) {
	switch {
	case u.scheme.text == "mailto", u.class.Inherits(ldapURI) && (u.query.set || u.fragment.set),
		u.class == ftpURI && (strings.ContainsAny(u.path.text, ";%") || strings.HasPrefix(u.path.text, "//")):
		vm.Decline("this kind of %s URI", u.scheme.text)
	case u.class == fileURI:
		u.user, u.password, u.port = (part{}), (part{}), nil
		if !u.host.set || u.host.text == "localhost" {
			u.host = part{"", true}
		}
	}
}

func (u *uri) setUserinfo(userinfo part) {
	user, password, hasPassword := strings.Cut(userinfo.text, ":")
	u.user = (part{user, userinfo.text != ""})
	if hasPassword {
		u.password = part{password, true}
	}
}

var badEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[^0-9A-Fa-f]{2}`) })

func escapedQuery(query part) part {
	text := strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(query.text)
	if bad := badEscape().FindString(text); bad != "" {
		interp.Raise(invalidURI, "invalid percent escape: %s", bad)
	}
	return part{percentEncode(text, `!$%&()*+,-./:;=?@[\]^_{|}~`), query.set}
}

func (u uri) userinfo() part { return part{u.user.text + u.password.between(":", ""), u.user.set} }

func (u uri) text(vm *interp.VM) string {
	text := u.scheme.between("", ":") + u.opaque.text
	if !u.opaque.set {
		if u.host.set || u.scheme.text == "file" || u.scheme.text == "postgres" {
			text += "//"
		}
		text += u.userinfo().between("", "@") + u.host.text
		if u.port != nil && u.port != defaultPorts[u.class] {
			text += ":" + vm.ToS(u.port)
		}
		if u.class == ftpURI && u.path.text == "" {
			text += "/"
		}
		text += u.path.text + u.query.between("?", "")
	}
	return text + u.fragment.between("#", "")
}

// set is the writer of a component. It declines the cases in which one component constrains another.
func (u *uri) set(c call, component string, given value) {
	if _, isSymbol := given.(interp.Symbol); isSymbol {
		c.Unsupported()
	}
	declineBytes(c.VM, given)
	if u.opaque.set || u.class != genericURI && !u.class.Inherits(httpURI) {
		c.Unsupported()
	}
	if component == "port" {
		if text, ok := given.(*interp.String); ok && isDigits(text.Text()) {
			given = decimalInteger(text.Text())
		} else if _, ok := given.(interp.Int); !ok && given != nil {
			c.Unsupported()
		}
		u.port = given
		return
	}
	var p part
	if given != nil {
		p = part{c.ToStr(given).Text(), true}
	}
	switch {
	case component == "query":
		u.query = escapedQuery(p)
		return
	case component == "hostname":
		component = "host"
		if strings.Contains(p.text, ":") && !strings.HasPrefix(p.text, "[") {
			p.text = "[" + p.text + "]"
		}
	case component == "scheme":
		p.text = strings.ToLower(p.text)
	case component == "path" && (!p.set || strings.HasPrefix(p.text, "//")), component == "password" && p.set && !u.user.set,
		component == "user" && (p.set && p.text == "" || strings.Contains(p.text, ":")), component == "fragment" && !fitsURI(component, p.text):
		c.Unsupported()
	}
	if p.set && !fitsURI(component, p.text) || component == "path" && u.scheme.set && p.text != "" && p.text[0] != '/' {
		interp.Raise(invalidComponent, "bad component(expected %s component): %s", strings.Replace(component, "path", "absolute path", 1), p.text)
	}
	*u.parts()[component] = p
}

func (u *uri) parts() map[string]*part {
	return map[string]*part{"scheme": &u.scheme, "user": &u.user, "password": &u.password, "host": &u.host, "path": &u.path, "query": &u.query, "fragment": &u.fragment}
}

func (u uri) object(vm *interp.VM) value { return vm.NewObject(u.class, u.Copy()) }

func toURI(vm *interp.VM, given value) uri {
	if u, ok := interp.DataOf[uri](given); ok {
		return u
	}
	if _, isText := given.(*interp.String); !isText {
		panic(interp.FromRuby(interp.ArgumentError, "bad argument (expected URI object or URI string)"))
	}
	return parseURI(vm, given)
}

func (u uri) merge(c call, other uri) uri {
	switch {
	case other.scheme.set:
		return other
	case !u.scheme.set, u.opaque.set, other.host.set, other.user.set, other.port != nil, u.class == ftpURI,
		strings.Contains(u.path.text, "/.."), strings.Contains(u.path.text+" "+other.path.text, "//"):
		c.Unsupported()
	case other.path.text == "" && !other.query.set:
		if other.fragment.set {
			u.fragment = other.fragment
		}
		return u
	}
	u.query, u.fragment = other.query, other.fragment
	if other.path.text == "" {
		return u
	}
	segments := strings.Split(u.path.text, "/")
	segments = segments[:max(1, len(segments)-1)]
	if other.path.text[0] == '/' {
		segments = []string{""}
	}
	added := strings.Split(strings.TrimPrefix(other.path.text, "/"), "/")
	if last := added[len(added)-1]; last == "." || last == ".." {
		added = append(added, "")
	}
	for _, segment := range added {
		if segment == ".." {
			segments = segments[:max(1, len(segments)-1)]
		} else if segment != "." {
			segments = append(segments, segment)
		}
	}
	u.path.text = strings.Join(segments, "/")
	return u
}

func buildURI(c call) value {
	class, options := c.Self.(*interp.Class), optionHash(c.VM, c.ToHash(c.Args[0]))
	u := uri{class: class, path: part{"", true}, port: defaultPorts[class]}
	if class != genericURI {
		options["scheme"] = str(strings.TrimPrefix(class.Name(), "URI::"))
	}
	declineOptions(c.VM, options, "URI.build", "opaque registry")
	if options["userinfo"] != nil {
		user, password, found := strings.Cut(c.ToStr(options["userinfo"]).Text(), ":")
		u.set(c, "user", str(user))
		if found {
			u.set(c, "password", str(password))
		}
	}
	options["hostname"] = options["host"]
	for _, component := range [...]string{"scheme", "hostname", "port", "path", "query", "fragment"} {
		if options[component] != nil {
			u.set(c, component, options[component])
		}
	}
	return u.object(c.VM)
}

func init() {
	uriModule.DefSingleton("parse", 1, 1, func(c call) value { return parseURI(c.VM, c.Args[0]).object(c.VM) })
	interp.KernelModule.DefFunction("URI", 1, 1, func(c call) value { return toURI(c.VM, c.Args[0]).object(c.VM) })
	uriModule.DefSingleton("join", 1, many, func(c call) value {
		u := toURI(c.VM, c.Args[0])
		for _, other := range c.Args[1:] {
			u = u.merge(c, toURI(c.VM, other))
		}
		return u.object(c.VM)
	})
	genericURI.DefPrivate("initialize", 0, many, call.Unsupported)
	genericURI.Def("coerce", 1, 1, call.Unsupported) // a number asks for it in order to compare
	genericURI.DefSingleton("build", 1, 1, func(c call) value {
		if _, isHash := c.Args[0].(*interp.Hash); !isHash || !c.Self.(*interp.Class).IsNative() {
			return c.Unsupported()
		}
		return buildURI(c)
	})
	genericURI.Def("merge +", 1, 1, func(c call) value { return state[uri](c).merge(c, toURI(c.VM, c.Args[0])).object(c.VM) })
	genericURI.Def("scheme= user= password= host= hostname= port= path= query= fragment=", 1, 1, func(c call) value {
		u := state[uri](c)
		if u.shared {
			c.Decline("changing a URI in place that Puppet has")
		}
		u.set(c, strings.TrimSuffix(c.Name(), "="), c.Args[0])
		setState(c, u)
		return c.Args[0]
	})
	genericURI.Def("scheme user password host path query fragment", 0, 0, func(c call) value {
		u := state[uri](c)
		if u.class == ftpURI {
			u.path.text = strings.TrimPrefix(u.path.text, "/")
		}
		return u.parts()[c.Name()].value()
	})
	for names, read := range map[string]func(uri) value{
		"port":               func(u uri) value { return u.port },
		"default_port":       func(u uri) value { return defaultPorts[u.class] },
		"userinfo":           func(u uri) value { return u.userinfo().value() },
		"opaque":             func(u uri) value { return u.opaque.value() },
		"hostname":           func(u uri) value { return part{strings.Trim(u.host.text, "[]"), u.host.set}.value() },
		"absolute? absolute": func(u uri) value { return interp.Bool(u.scheme.set) },
		"relative?":          func(u uri) value { return interp.Bool(!u.scheme.set) },
		"hierarchical?":      func(u uri) value { return interp.Bool(u.path.set) },
	} {
		reader(genericURI, names, read)
	}
	reader(httpURI, "request_uri", func(u uri) value {
		return part{"/" + strings.TrimPrefix(u.path.text, "/") + u.query.between("?", ""), u.path.set}.value()
	})
	genericURI.Def("to_s", 0, 0, func(c call) value { return str(state[uri](c).text(c.VM)) })
	genericURI.Def("inspect", 0, 0, func(c call) value { return str(fmt.Sprintf("#<%s %s>", interp.ClassOf(c.Self).Name(), c.ToS(c.Self))) })
	normal := func(c call, u uri) string {
		u.host.text = strings.ToLower(u.host.text)
		if u.path.text == "" {
			u.path.text = "/"
		}
		return u.class.Name() + u.text(c.VM)
	}
	genericURI.Def("hash", 0, 0, func(c call) value { return interp.Int(interp.HashCode(str(normal(c, state[uri](c)))) >> 2) })
	genericURI.Def("== eql?", 1, 1, func(c call) value {
		other, ok := interp.DataOf[uri](c.Args[0])
		return interp.Bool(ok && normal(c, state[uri](c)) == normal(c, other))
	})
}
