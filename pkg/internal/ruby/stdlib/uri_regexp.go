package stdlib

import "troupe/pkg/internal/ruby/interp"

// absoluteURI is the grammar of RFC 2396, with the groups that URI.regexp has.
var absoluteURI = func() string {
	of := func(marks string) string { return `(?:[\-_.!~*'()a-zA-Z\d` + marks + `]|%[a-fA-F\d]{2})` }
	var (
		anyPart  = of(`;/?:@&=+$,\[\]`) + `*`
		word     = `[a-fA-F\d]{1,4}`
		ipv4     = `\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}`
		words    = `(?:` + word + `:)*(?:` + word + `|` + ipv4 + `)`
		ipv6     = `\[(?:` + words + `|(?:(?:` + word + `:)*` + word + `)?::(?:` + words + `)?)\]`
		host     = `((?:[a-zA-Z0-9\-.]|%\h\h)+|` + ipv4 + `|` + ipv6 + `)`
		server   = `(?:(?:(` + of(`;:&=+$,`) + `*)@)?` + host + `(?::(\d*))?)?`
		registry = `(` + of(`$,;:@&=+`) + `+)`
		segment  = of(`:@&=+$,`) + `*(?:;` + of(`:@&=+$,`) + `*)*`
		path     = `(/` + segment + `(?:/` + segment + `)*)?`
		opaque   = `(` + of(`;?:@&=+$,`) + anyPart + `)`
	)
	return `([a-zA-Z][\-+.a-zA-Z\d]*):(?:` + opaque + `|(?://(?:` + server + `|` + registry + `)|(?!//))` + path +
		`(?:\?(` + anyPart + `))?)(?:\#(` + anyPart + `))?`
}()

func uriRegexp(c call, schemes value) value {
	source := absoluteURI
	if interp.Truthy(schemes) {
		source = "(?=" + c.ToS(c.Send(interp.RegexpClass, "union", c.Splat(schemes)...)) + ":)" + source
	}
	return c.NewInstance(interp.RegexpClass, str(source), c.Const(interp.RegexpClass, "EXTENDED"))
}

func extractURIs(c call) value {
	found := interp.NewArray()
	c.SendBlock(c.Args[0], "gsub", interp.NewProc(1, func(match call) value {
		found.Push(match.Args[0])
		return nil
	}), uriRegexp(c, c.Arg(1)))
	if c.Block == nil {
		return found
	}
	c.SendBlock(found, "each", c.Block)
	return nil
}

func defineURIPatterns(parser *interp.Class) {
	regexp := func(c call) value { return uriRegexp(c, c.Arg(0)) }
	uriModule.DefSingleton("regexp", 0, 1, regexp)
	parser.Def("make_regexp", 0, 1, regexp)
	uriModule.DefSingleton("extract", 1, 2, extractURIs)
	parser.Def("extract", 1, 2, extractURIs)
}
