package types

import "troupe/pkg/internal/puppet/value"

// NewError returns an Error as Puppet's own functions make one: the details need not be Data.
func NewError(message, kind string, details *value.Hash, issueCode string) value.Value {
	return &Instance{of: errorType, values: []value.Value{value.String(message), value.String(kind), details, value.String(issueCode)}}
}
