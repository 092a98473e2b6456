package stdlib

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"strings"
	"unsafe"

	"golang.org/x/crypto/pbkdf2"

	"troupe/pkg/internal/ruby/interp"
)

var (
	digestModule  = module("Digest")
	digestClass   = interp.DefineClass(digestModule, "Class", interp.ObjectClass)
	opensslModule = module("OpenSSL")
	opensslError  = interp.DefineClass(opensslModule, "OpenSSLError", interp.StandardError)
	opensslDigest = interp.DefineClass(opensslModule, "Digest", digestClass)
)

var digestAlgorithms = map[string]func() hash.Hash{
	"MD5": md5.New, "SHA1": sha1.New, "SHA224": sha256.New224, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New,
}

// digestState is the Data of a digest or an HMAC. It keeps the input, so that a copy is cheap and exact.
type digestState struct {
	name  string
	start func() hash.Hash
	input *interp.String
}

func newDigest(name string) digestState {
	return digestState{name, digestAlgorithms[name], interp.NewString("")}
}

func (d digestState) Copy() any {
	d.input = interp.NewString(d.input.Text())
	return d
}

func (d digestState) sum(text string) []byte {
	h := d.start()
	h.Write(unsafe.Slice(unsafe.StringData(text), len(text))) // a Writer must not change it
	return h.Sum(nil)
}

// asNamed encodes a sum as the method's name says: digest, hexdigest or base64digest.
func asNamed(c call, sum []byte) value {
	switch name := c.Name(); {
	case name == "digest" || name == "digest!":
		return binary(string(sum))
	case strings.HasPrefix(name, "base64"):
		return ascii(base64.StdEncoding.EncodeToString(sum))
	}
	return ascii(hex.EncodeToString(sum))
}

// namedDigest returns the algorithm that OpenSSL finds for a name or a digest.
func namedDigest(c call, v value) digestState {
	if known, ok := interp.DataOf[digestState](v); ok && interp.IsA(v, opensslDigest) {
		return newDigest(known.name)
	}
	given := c.ToStr(v).Text()
	name := strings.Replace(strings.ToUpper(given), "SHA-", "SHA", 1)
	if digestAlgorithms[name] == nil {
		c.Decline("the OpenSSL digest %s", given)
	}
	return newDigest(name)
}

func defineDigestMethods(owner *interp.Class) {
	owner.Def("update <<", 1, 1, func(c call) value {
		input, text := state[digestState](c).input, c.Str(0)
		c.Budget.GrowString(len(input.Text())+len(text), len(text))
		input.Append(text)
		return c.Self
	})
	owner.Def("reset", 0, 0, func(c call) value { state[digestState](c).input.Set(""); return c.Self })
	owner.Def("digest hexdigest base64digest digest! hexdigest! base64digest! to_s", 0, 1, func(c call) value {
		d := state[digestState](c)
		text := d.input.Text()
		if len(c.Args) > 0 {
			text = c.Str(0)
		}
		if len(c.Args) > 0 || strings.HasSuffix(c.Name(), "!") {
			d.input.Set("")
		}
		return asNamed(c, d.sum(text))
	})
}

func init() {
	defineDigestMethods(digestClass)
	reader(digestClass, "digest_length length size", func(d digestState) value { return interp.Int(d.start().Size()) })
	reader(digestClass, "block_length", func(d digestState) value { return interp.Int(d.start().BlockSize()) })
	reader(opensslDigest, "name", func(d digestState) value { return str(d.name) })
	digestClass.Def("inspect", 0, 0, func(c call) value {
		return interp.InBuffer("#<" + interp.ClassOf(c.Self).Name() + ": " + c.ToS(c.Self) + ">")
	})
	digestClass.Def("==", 1, 1, func(c call) value {
		_, isText := c.Args[0].(*interp.String)
		return interp.Bool((isText || interp.IsA(c.Args[0], digestClass)) && c.ToS(c.Self) == c.ToS(c.Args[0]))
	})
	digestClass.Def("file", 1, 1, func(c call) value { return c.Send(c.Self, "update", str(readFile(c.VM, pathOf(c.VM, c.Args[0])))) })
	digestClass.DefSingleton("file", 1, 1, func(c call) value { return c.Send(c.Send(c.Self, "new"), "file", c.Args[0]) })
	digestClass.DefSingleton("digest hexdigest base64digest", 1, 2, func(c call) value {
		return c.Send(c.Send(c.Self, "new", c.Args[1:]...), c.Name(), c.Args[0])
	})
	digestModule.DefFunction("hexencode", 1, 1, func(c call) value { return ascii(hex.EncodeToString([]byte(c.Str(0)))) })
	interp.DefineClass(digestModule, "SHA2", digestClass).DefPrivate("initialize", 0, 1, func(c call) value {
		name := "SHA256"
		if len(c.Args) > 0 {
			name = "SHA" + c.Inspect(c.Args[0])
		}
		if name != "SHA256" && name != "SHA384" && name != "SHA512" {
			interp.Raise(interp.ArgumentError, "unsupported bit length: %s", name[3:])
		}
		return setState(c, newDigest(name))
	})
	for name := range digestAlgorithms {
		defineAlgorithm(name)
	}
	defineOpenSSL()
	defineChecksums()
}

func defineAlgorithm(name string) {
	sum := func(c call) value { return asNamed(c, digestState{start: digestAlgorithms[name]}.sum(c.Str(0))) }
	if name != "SHA224" {
		plain := interp.DefineClass(digestModule, name, digestClass)
		plain.DefPrivate("initialize", 0, 0, func(c call) value { return setState(c, newDigest(name)) })
		plain.DefSingleton("digest hexdigest base64digest", 1, 1, sum)
	}
	wrapped := interp.DefineClass(opensslDigest, name, opensslDigest)
	wrapped.DefPrivate("initialize", 0, 1, func(c call) value { return startDigest(c, newDigest(name), c.Arg(0)) })
	wrapped.DefSingleton("digest hexdigest base64digest", 1, 1, sum)
}

func startDigest(c call, d digestState, input value) value {
	if input != nil {
		d.input.Set(c.ToStr(input).Text())
	}
	return setState(c, d)
}

func defineOpenSSL() {
	interp.DefineClass(opensslDigest, "DigestError", opensslError)
	opensslDigest.DefPrivate("initialize", 1, 2, func(c call) value { return startDigest(c, namedDigest(c, c.Args[0]), c.Arg(1)) })
	opensslDigest.DefSingleton("digest hexdigest base64digest", 2, 2, func(c call) value { return asNamed(c, namedDigest(c, c.Args[0]).sum(c.Str(1))) })

	keyed := func(c call, algorithm value, key string) digestState {
		d := namedDigest(c, algorithm)
		inner := d.start
		d.start = func() hash.Hash { return hmac.New(inner, []byte(key)) }
		return d
	}
	mac := interp.DefineClass(opensslModule, "HMAC", interp.ObjectClass)
	defineDigestMethods(mac)
	mac.DefPrivate("initialize", 2, 2, func(c call) value { return setState(c, keyed(c, c.Args[1], c.Str(0))) })
	mac.DefSingleton("digest hexdigest base64digest", 3, 3, func(c call) value { return asNamed(c, keyed(c, c.Args[0], c.Str(1)).sum(c.Str(2))) })

	pkcs5 := interp.DefineModule(opensslModule, "PKCS5")
	pkcs5.DefFunction("pbkdf2_hmac", 5, 5, func(c call) value { return deriveKey(c, c.Args[1], c.Args[2], c.Args[3], c.Args[4]) })
	pkcs5.DefFunction("pbkdf2_hmac_sha1", 4, 4, func(c call) value { return deriveKey(c, c.Args[1], c.Args[2], c.Args[3], str("SHA1")) })
	interp.DefineModule(opensslModule, "KDF").DefFunction("pbkdf2_hmac", 2, 2, func(c call) value {
		options := c.Options("salt", "iterations", "length", "hash")
		return deriveKey(c, options["salt"], options["iterations"], options["length"], options["hash"])
	})
	interp.DefineModule(opensslModule, "Random").DefFunction("random_bytes", 1, 1, func(c call) value {
		return binary(string(randomBytes(c.VM, c.Int(0))))
	})
}

// tickingHash lets the compile's deadline end a derivation with very many rounds.
type tickingHash struct {
	hash.Hash
	vm *interp.VM
}

func (h tickingHash) Sum(prefix []byte) []byte {
	h.vm.Budget.Tick()
	return h.Hash.Sum(prefix)
}

func deriveKey(c call, salt, iterations, length, algorithm value) value {
	rounds, size, start := c.ToInt(iterations), c.ToInt(length), namedDigest(c, algorithm).start
	if rounds < 1 || size < 1 {
		return c.Unsupported()
	}
	c.Budget.String(size)
	return binary(string(pbkdf2.Key([]byte(c.Str(0)), []byte(c.ToStr(salt).Text()), rounds, size, func() hash.Hash { return tickingHash{start(), c.VM} })))
}

func defineChecksums() {
	zlib := module("Zlib")
	zlib.DefFunction("crc32", 0, 2, func(c call) value {
		if c.Arg(0) == nil {
			return interp.Int(0)
		}
		return interp.Int(crc32.Update(uint32(intOrZero(c.VM, c.Arg(1))), crc32.IEEETable, []byte(c.Str(0))))
	})
	zlib.DefFunction("adler32", 1, 2, func(c call) value {
		if len(c.Args) > 1 || c.Args[0] == nil {
			return c.Unsupported()
		}
		return interp.Int(adler32.Checksum([]byte(c.Str(0))))
	})
}
