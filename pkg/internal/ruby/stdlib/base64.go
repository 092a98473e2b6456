package stdlib

import (
	"encoding/base64"
	"strings"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

var fromURLSafe = strings.NewReplacer("-", "+", "_", "/")

func strictDecode64(text string) value {
	decoded, valid := rubyfmt.DecodeStrictBase64(text)
	if !valid {
		interp.Raise(interp.ArgumentError, "invalid base64")
	}
	return binary(decoded)
}

func init() {
	library := module("Base64")
	library.DefFunction("encode64", 1, 1, func(c call) value { return c.Send(interp.NewArray(c.Args[0]), "pack", str("m")) })
	library.DefFunction("decode64", 1, 1, func(c call) value { return c.Send(c.Args[0], "unpack1", str("m")) })
	library.DefFunction("strict_encode64", 1, 1, func(c call) value {
		return made(c.VM, base64.StdEncoding.EncodeToString([]byte(c.Str(0))), interp.ASCII)
	})
	library.DefFunction("strict_decode64", 1, 1, func(c call) value { return strictDecode64(c.Str(0)) })
	library.DefFunction("urlsafe_encode64", 1, 2, func(c call) value {
		encoding := base64.URLEncoding
		if padding, given := c.Options("padding")["padding"]; given && !interp.Truthy(padding) {
			encoding = base64.RawURLEncoding
		}
		arity(c, 1, 1)
		return made(c.VM, encoding.EncodeToString([]byte(c.Str(0))), interp.ASCII)
	})
	library.DefFunction("urlsafe_decode64", 1, 1, func(c call) value {
		text := c.Str(0)
		if !strings.HasSuffix(text, "=") {
			text += strings.Repeat("=", -len(text)&3)
		}
		return strictDecode64(fromURLSafe.Replace(text))
	})
}
