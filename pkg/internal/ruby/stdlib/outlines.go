package stdlib

import (
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// Libraries name these classes and modules while they load, and use them only on the agent.
// They have no methods here, so any use declines.
func init() {
	racc := module("Racc")
	interp.DefineClass(racc, "Parser", interp.ObjectClass)
	interp.DefineClass(racc, "ParseError", interp.StandardError)

	module("REXML")

	net := module("Net")
	for name := range strings.FieldsSeq("HTTP HTTPResponse FTP") {
		interp.DefineClass(net, name, interp.ObjectClass)
	}
}
