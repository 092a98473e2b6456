package builtin

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"io"
	"math/big"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/mtrand"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

var digests = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

func init() {
	for _, name := range []string{"md5", "sha1", "sha256"} {
		Define(name, Overload{Params: "Any $text", Run: legacy(func(c *function.Call) value.Value { return digest(c, name) })})
	}
	Define("digest", Overload{Params: "Any $text", Run: legacy(func(c *function.Call) value.Value {
		return digest(c, value.Text(value.OrUndef(c.Compile.Settings().Get("digest_algorithm"))))
	})})
	Define("fqdn_rand", Overload{Params: "Any $max, Any *$seed_and_downcase", Run: legacy(fqdnRand)})
}

func digest(c *function.Call, algorithm string) value.Value {
	if digests[algorithm] == nil {
		panic(diag.Decline("the digest_algorithm '%s'", algorithm))
	}
	sum := digests[algorithm]()
	_, _ = io.WriteString(sum, textArgument(c, c.Args[0])) // a hash never fails
	return value.String(hex.EncodeToString(sum.Sum(nil)))
}

func fqdnRand(c *function.Call) value.Value {
	limit := types.BigInteger(c.Args[0])
	switch given := c.Args[0].(type) {
	case value.String:
		limit = rubyfmt.ToI(string(given), 10)
	case value.Float:
		limit = types.BigInteger(types.Truncate(float64(given)))
	}
	if limit == nil || limit.Sign() <= 0 {
		diag.Failf("fqdn_rand() expects a positive integer as its maximum")
	}
	fqdn := dig(c.Compile, c.Scope.Lookup("facts"), []value.Value{value.String("networking"), value.String("fqdn")}, nil)
	if value.Truthy(c.Arg(2)) {
		fqdn = value.String(rubyfmt.Downcase(textArgument(c, fqdn)))
	}
	seed := md5.Sum([]byte(join(c.Compile.Budget(), []value.Value{fqdn, types.Integer(limit), c.Arg(1)}, ":")))
	return types.Integer(mtrand.New(new(big.Int).SetBytes(seed[:])).BelowBig(limit))
}
