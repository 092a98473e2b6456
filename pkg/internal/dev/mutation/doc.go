// Package mutation holds a diff's verdict to real Puppet's, on random edits of the fleet under bench.
package mutation
