// Package expressions tests the language and its functions with random
// expressions, which troupe and real Puppet must both evaluate alike.
//
// The expressions come from testdata/grammar. For a longer run, or another one:
//
//	go test ./pkg/internal/dev/conformance/expressions -expressions 20000 -seed 7 -rule Type
package expressions
