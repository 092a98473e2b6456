package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/syntax"
)

// isInert reports whether the top level of a file defines one function and does nothing else.
// It then makes no difference when the file runs, and a call that is reused need not run it.
func isInert(file *syntax.File) bool { return definesOnly(file.Body, "") }

const legacyHome = "::Puppet::Parser::Functions"

// definesOnly takes the name of the module that the code stands in.
func definesOnly(node syntax.Node, module string) bool {
	switch node := node.(type) {
	case *syntax.Seq:
		return len(node.List) == 1 && definesOnly(node.List[0], module)
	case *syntax.Module:
		module += spelling(node.Path)
		return !node.Path.Top && strings.HasPrefix(legacyHome+"::", module+"::") && definesOnly(node.Body, module)
	case *syntax.Call:
		if node.Block == nil || !allLiteral(node.Args) {
			return false
		}
		switch module + spelling(node.Recv) + "." + node.Name {
		case legacyHome + ".newfunction":
			return true
		case "::Puppet::Functions.create_function":
			return declaresOnly(node.Block.Body)
		}
	}
	return false
}

// declaresOnly judges the block of create_function. A compile skips the blocks of its dispatches.
func declaresOnly(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Seq:
		return !slices.ContainsFunc(node.List, func(inner syntax.Node) bool { return !declaresOnly(inner) })
	case *syntax.Def:
		return node.Singleton == nil && node.Name != "initialize"
	case *syntax.Call:
		return node.Recv == nil && node.BlockArg == nil && allLiteral(node.Args) &&
			slices.Contains([]string{"dispatch", "argument_mismatch", "local_types", "private"}, node.Name)
	}
	return false
}

// spelling gives "::A::B" for A::B, "" for nothing, and "?" for any other expression.
func spelling(node syntax.Node) string {
	switch node := node.(type) {
	case nil:
		return ""
	case *syntax.Const:
		return spelling(node.Scope) + "::" + node.Name
	}
	return "?"
}

func allLiteral(nodes []syntax.Node) bool {
	return !slices.ContainsFunc(nodes, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Sym, *syntax.Str, *syntax.Int:
			return false
		case *syntax.Hash:
			return slices.ContainsFunc(node.Pairs, func(pair syntax.Pair) bool { return !allLiteral([]syntax.Node{pair.Key, pair.Value}) })
		}
		return spelling(node) != "::Puppet::Functions::InternalFunction"
	})
}
