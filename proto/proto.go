// Package proto defines the messages that dispatchers and workers exchange. README.md in this
// folder is their specification.
//
// The bytes on the wire are a promise. The Go names are not, and may change in any release.
package proto

import "slices"

// Version is the version of the wire protocol. It changes only when a program of the previous
// version could not even read a message; anything less is announced as a feature.
const Version = 1

// A Lane is a queue of jobs that one kind of worker serves.
type Lane string

const (
	// Native jobs are run by troupe's own compiler.
	Native Lane = "native"
	// Fallback jobs are run by workers that have Puppet.
	Fallback Lane = "fallback"
)

// Lanes lists every lane.
var Lanes = []Lane{Native, Fallback}

// Lacking returns the features of needed that are not among offered.
func Lacking(needed, offered []string) []string {
	var lacking []string
	for _, feature := range needed {
		if !slices.Contains(offered, feature) {
			lacking = append(lacking, feature)
		}
	}
	return lacking
}
