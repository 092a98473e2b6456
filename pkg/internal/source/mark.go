package source

import (
	"strings"

	"troupe/pkg/internal/diag"
)

// WithoutMark reads a file's content as Ruby does with the encoding "bom|utf-8".
func WithoutMark(content string) (string, error) {
	for _, mark := range [...]string{"\xff\xfe", "\xfe\xff", "\x00\x00\xfe\xff"} {
		if strings.HasPrefix(content, mark) {
			return "", diag.Errorf(diag.Compile, "the file starts with the byte-order mark of UTF-16 or UTF-32, which Puppet cannot read as text")
		}
	}
	return strings.TrimPrefix(content, "\ufeff"), nil
}
