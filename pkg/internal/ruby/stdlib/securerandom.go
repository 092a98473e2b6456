package stdlib

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"

	"troupe/pkg/internal/ruby/interp"
)

// randomBelow draws 64 more bits than it needs, which leaves no bias that could be measured.
func randomBelow(vm *interp.VM, limit *big.Int) *big.Int {
	drawn := new(big.Int).SetBytes(randomBytes(vm, limit.BitLen()/8+9))
	return drawn.Mod(drawn, limit)
}

func init() {
	library := module("SecureRandom")
	count := func(c call) int {
		if c.Arg(0) == nil {
			return 16
		}
		return c.Int(0)
	}
	draw := func(c call) []byte { return randomBytes(c.VM, count(c)) }
	library.DefSingleton("random_bytes bytes gen_random", 0, 1, func(c call) value { return binary(string(draw(c))) })
	library.DefSingleton("hex", 0, 1, func(c call) value { return ascii(hex.EncodeToString(draw(c))) })
	library.DefSingleton("base64", 0, 1, func(c call) value { return ascii(base64.StdEncoding.EncodeToString(draw(c))) })
	library.DefSingleton("urlsafe_base64", 0, 2, func(c call) value {
		if interp.Truthy(c.Arg(1)) {
			return ascii(base64.URLEncoding.EncodeToString(draw(c)))
		}
		return ascii(base64.RawURLEncoding.EncodeToString(draw(c)))
	})
	library.DefSingleton("uuid", 0, 0, func(c call) value {
		id := draw(c)
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		return str(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	})
	library.DefSingleton("alphanumeric", 0, 1, func(c call) value {
		text := draw(c)
		for i := range text {
			c.Budget.Tick()
			text[i] = cryptAlphabet[2+randomBelow(c.VM, big.NewInt(62)).Int64()]
		}
		return ascii(string(text))
	})
	library.DefSingleton("random_number rand", 0, 1, func(c call) value {
		switch limit := c.Arg(0).(type) {
		case nil:
			return interp.Float(float64(randomBelow(c.VM, big.NewInt(1<<53)).Int64()) / (1 << 53))
		case interp.Int, *interp.Bignum:
			if size := bigOf(c.VM, limit); size.Sign() > 0 {
				return interp.NewInteger(randomBelow(c.VM, size))
			}
		case *interp.Range:
			if first, ok := limit.From.(interp.Int); ok && interp.IsA(limit.To, interp.IntegerClass) {
				return c.Send(first, "+", c.Send(c.Self, c.Name(), c.Send(limit, "size")))
			}
		}
		return c.Unsupported()
	})
}
