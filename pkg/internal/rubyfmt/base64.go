package rubyfmt

import (
	"encoding/base64"
	"strings"
)

// DecodeBase64 is unpack("m"): it skips what is not a digit, and stops at the first padding that can be one.
func DecodeBase64(text string) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	digits := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		if b == '=' && len(digits)%4 >= 2 {
			break
		}
		if strings.IndexByte(alphabet, b) >= 0 {
			digits = append(digits, b)
		}
	}
	if len(digits)%4 == 1 {
		digits = digits[:len(digits)-1]
	}
	decoded, _ := base64.RawStdEncoding.AppendDecode(nil, digits) // only digits are left
	return string(decoded)
}

// DecodeStrictBase64 is unpack("m0"), which unlike Go's strict decoder refuses line ends too.
func DecodeStrictBase64(text string) (decoded string, valid bool) {
	bytes, err := base64.StdEncoding.Strict().DecodeString(text)
	return string(bytes), err == nil && !strings.ContainsAny(text, "\r\n")
}
