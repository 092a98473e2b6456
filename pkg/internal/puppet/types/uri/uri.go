// Package uri parses and prints URIs as Ruby's library does, which Puppet's URI
// type exposes. net/url differs: it decodes parts and cannot tell empty from absent.
package uri

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Part is a piece of a URI, which may be absent.
type Part struct {
	Text    string
	Present bool
}

// Some returns a part that is present.
func Some(text string) Part { return Part{text, true} }

// URI is a parsed URI. Its parts stay percent-encoded.
type URI struct {
	Scheme, Userinfo, Host, Path, Query, Fragment, Opaque Part
	Port                                                  int64 // NoPort if absent
}

// NoPort is the Port of a URI that has none, not even its scheme's.
const NoPort = -1

var defaultPorts = map[string]int64{"ftp": 21, "http": 80, "https": 443, "ldap": 389, "ldaps": 636, "ws": 80, "wss": 443}

const (
	plain     = `%[0-9A-Fa-f]{2}|[-A-Za-z0-9._~!$&'()*+,;=]`
	pathChar  = `(?:` + plain + `|[:@/])`
	authority = `(?:((?:` + plain + `|:)*)@)?(\[[0-9A-Fa-f:.]+\]|(?:` + plain + `)+)?(?::([0-9]*))?`
)

var syntax = regexp.MustCompile(`^(?:([A-Za-z][-+.0-9A-Za-z]*):)?(?://` + authority + `((?:/` + pathChar + `*)?)|(` + pathChar + `*))` +
	`(?:\?([\x00-\x22\x24-\x7f]*))?(?:#((?:` + pathChar + `|\?)*))?$`)

var badEscape = regexp.MustCompile(`%[^0-9A-Fa-f]{2}`)

// Parse reads an absolute or a relative URI.
func Parse(text string) (URI, error) {
	at := syntax.FindStringSubmatchIndex(text)
	group := func(n int) Part {
		if at == nil || at[2*n] < 0 {
			return Part{}
		}
		return Some(text[at[2*n]:at[2*n+1]])
	}
	u := URI{Scheme: group(1), Userinfo: group(2), Host: group(3), Path: group(5), Query: group(7), Fragment: group(8), Port: NoPort}
	bare := group(6)
	first, _, _ := strings.Cut(bare.Text, "/")
	valid := at != nil && !strings.HasPrefix(bare.Text, "//") && (u.Scheme.Present || !strings.Contains(first, ":"))
	if port := group(4).Text; port != "" {
		var err error
		u.Port, err = strconv.ParseInt(port, 10, 64)
		valid = valid && err == nil
	}
	switch {
	case u.Scheme.Present && first != "":
		u.Opaque = bare
		if u.Query.Present {
			u.Opaque.Text, u.Query = bare.Text+"?"+u.Query.Text, Part{}
		}
	case bare.Present:
		u.Path = bare
	}
	if !valid || badEscape.MatchString(u.Query.Text) {
		return URI{}, fmt.Errorf("%q is not a URI", text)
	}
	return u.complete(), nil
}

// Build checks a URI that was put together from parts.
func Build(u URI) (URI, error) {
	u = u.complete()
	parsed, err := Parse(u.String())
	switch {
	case err != nil:
		return URI{}, err
	case parsed.Opaque != u.Opaque, u.Opaque.Present && (u.Host.Present || u.Path.Present || u.Query.Present):
		return URI{}, fmt.Errorf("the parts of the URI %q contradict each other", u)
	case u.Host.Present && parsed.Host != u.Host:
		return URI{}, fmt.Errorf("the URI %q needs a plain host and a path that starts with a slash", u)
	}
	return u, nil
}

func (u URI) complete() URI {
	u.Scheme.Text = strings.ToLower(u.Scheme.Text)
	u.Query.Text = escapeQuery(u.Query.Text)
	u.Path.Present = u.Path.Present || !u.Opaque.Present
	if port, known := defaultPorts[u.Scheme.Text]; known && u.Port == NoPort {
		u.Port = port
	}
	if u.Scheme.Text == "file" {
		u.Userinfo, u.Port = Part{}, NoPort
		if u.Host.Text == "localhost" || !u.Host.Present {
			u.Host = Some("")
		}
	}
	return u
}

func escapeQuery(query string) string {
	var out strings.Builder
	for _, c := range []byte(query) {
		switch {
		case c == '\t' || c == '\r' || c == '\n':
		case c <= ' ' || c > '~' || strings.IndexByte("\"#'<>`", c) >= 0:
			fmt.Fprintf(&out, "%%%02X", c)
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// HasDefaultPort reports whether the port goes without saying.
func (u URI) HasDefaultPort() bool {
	port, known := defaultPorts[u.Scheme.Text]
	return u.Port == NoPort || known && u.Port == port
}

// VisiblePath is the path as Ruby reports it: an FTP path is relative to the login folder.
func (u URI) VisiblePath() Part {
	if u.Scheme.Text == "ftp" {
		u.Path.Text = strings.TrimPrefix(u.Path.Text, "/")
		if rest, absolute := strings.CutPrefix(u.Path.Text, "%2F"); absolute {
			u.Path.Text = "/" + rest
		}
	}
	return u.Path
}

// Normal returns the form in which equal URIs are identical.
func (u URI) Normal() URI {
	u.Host.Text = strings.ToLower(u.Host.Text)
	if u.Path == Some("") {
		u.Path.Text = "/"
	}
	return u
}

func (u URI) String() string {
	var out strings.Builder
	write := func(before string, part Part, after string) {
		if part.Present {
			out.WriteString(before + part.Text + after)
		}
	}
	write("", u.Scheme, ":")
	write("", u.Opaque, "")
	if !u.Opaque.Present {
		if u.Host.Present || u.Scheme.Text == "postgres" {
			out.WriteString("//")
		}
		write("", u.Userinfo, "@")
		write("", u.Host, "")
		write(":", Part{strconv.FormatInt(u.Port, 10), !u.HasDefaultPort()}, "")
		write("", u.Path, "")
		write("?", u.Query, "")
	}
	write("#", u.Fragment, "")
	return out.String()
}

// Resolve returns the URI that ref means in a document at u.
func (u URI) Resolve(ref URI) (URI, error) {
	switch {
	case ref.Scheme.Present:
		return ref, nil
	case !u.Scheme.Present:
		return URI{}, fmt.Errorf("the URIs %q and %q are both relative", u, ref)
	case u.Opaque.Present && ref.Query.Present:
		return URI{}, fmt.Errorf("the URI %q cannot have a query", u)
	}
	hasAuthority := ref.Userinfo.Present || ref.Host.Present || ref.Port != NoPort
	switch {
	case hasAuthority:
		u.Path, u.Query, u.Fragment = ref.Path, ref.Query, Part{}
	case ref.Path.Text != "" || ref.Query.Present:
		u.Query, u.Fragment = ref.Query, (Part{})
		if u.Path.Present {
			u.Path.Text = joinPaths(u.Path.Text, ref.Path.Text)
		}
	}
	for _, part := range [][2]*Part{{&u.Userinfo, &ref.Userinfo}, {&u.Host, &ref.Host}, {&u.Fragment, &ref.Fragment}} {
		if part[1].Present {
			*part[0] = *part[1]
		}
	}
	if ref.Port != NoPort {
		u.Port = ref.Port
	}
	return u, nil
}

func joinPaths(base, ref string) string {
	if ref == "" {
		return "/" + strings.TrimPrefix(base, "/")
	}
	if !strings.HasPrefix(ref, "/") {
		ref = "/" + strings.TrimPrefix(base[:strings.LastIndexByte(base, '/')+1], "/") + ref
	}
	var kept []string
	segments := strings.Split(ref[1:], "/")
	for i, segment := range segments {
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}
