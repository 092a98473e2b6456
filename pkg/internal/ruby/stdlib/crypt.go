package stdlib

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"hash"
	"regexp"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is made of it

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

const (
	cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	maxPassword   = 511 // libxcrypt's
)

var (
	digestSetting = regexp.MustCompile(`\A\$([156])\$(?:rounds=([1-9]\d{3,8})\$)?([^$]*)`)
	bcryptSetting = regexp.MustCompile(`\A\$2[aby]\$(0[4-9]|[12]\d|3[01])\$([./A-Za-z0-9]{22})`)
	bcryptBase64  = base64.NewEncoding("./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789").WithPadding(base64.NoPadding)

	// A hash is made to be slow, and a fleet's nodes mostly ask for the same few.
	cryptCache, _ = lru.New[[sha256.Size]byte, string](1024)
)

func init() {
	interp.StringClass.Def("crypt", 1, 1, func(c call) value {
		password, setting := c.ToStr(c.Self).Text(), c.Str(0)
		if len(setting) < 2 {
			interp.Raise(interp.ArgumentError, "salt too short (need >=2 bytes)")
		}
		if strings.Contains(password, "\x00") {
			interp.Raise(interp.ArgumentError, "string contains null byte")
		}
		key := sha256.Sum256([]byte(password + "\x00" + setting))
		hashed, known := cryptCache.Get(key)
		if !known {
			if hashed = crypt(c.Budget, []byte(password), setting); hashed == "" {
				c.Decline("String#crypt with this kind of salt")
			}
			cryptCache.Add(key, hashed)
		}
		return binary(hashed)
	})
}

// crypt is crypt(3) for MD5, SHA-2 and bcrypt. It returns "" for anything else.
func crypt(b *budget.Budget, password []byte, setting string) string {
	if len(password) > maxPassword || strings.ContainsFunc(setting, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`!*:;\`, r) }) {
		return ""
	}
	if match := bcryptSetting.FindStringSubmatch(setting); match != nil && (setting[2] != 'a' || bytes.IndexByte(password, 0xff) < 0) {
		cost, _ := strconv.Atoi(match[1])
		return setting[:7] + bcrypt(b, password, match[2], cost)
	}
	match := digestSetting.FindStringSubmatch(setting)
	if match == nil || strings.HasPrefix(match[3], "rounds=") || match[1] == "1" && match[2] != "" {
		return ""
	}
	prefix, salt, rounds := strings.TrimSuffix(match[0], match[3]), match[3], 5000
	if match[2] != "" {
		rounds, _ = strconv.Atoi(match[2])
	}
	if match[1] == "1" {
		salt = salt[:min(8, len(salt))]
		return prefix + salt + "$" + md5Crypt(b, password, []byte(salt))
	}
	salt = salt[:min(16, len(salt))]
	if match[1] == "5" {
		return prefix + salt + "$" + shaCrypt(b, sha256.New(), password, []byte(salt), rounds)
	}
	return prefix + salt + "$" + shaCrypt(b, sha512.New(), password, []byte(salt), rounds)
}

func sumOf(h hash.Hash, into []byte, pieces ...[]byte) []byte {
	h.Reset()
	for _, piece := range pieces {
		h.Write(piece)
	}
	return h.Sum(into[:0])
}

func cycled(data []byte, size int) []byte { return bytes.Repeat(data, size/len(data)+1)[:size] }

// stretch runs the rounds that the MD5 and SHA-2 schemes share.
func stretch(b *budget.Budget, h hash.Hash, sum, password, salt []byte, rounds int) []byte {
	for round := range rounds {
		b.Tick()
		pieces := [...][]byte{sum, salt, password, password}
		if round%2 == 1 {
			pieces[0], pieces[3] = password, sum
		}
		if round%3 == 0 {
			pieces[1] = nil
		}
		if round%7 == 0 {
			pieces[2] = nil
		}
		sum = sumOf(h, sum, pieces[:]...)
	}
	return sum
}

// cryptText encodes the bytes of sum at the given places, three at a time, lowest bits first.
func cryptText(sum []byte, places []int) string {
	var out []byte
	for ; len(places) > 0; places = places[min(3, len(places)):] {
		group, bits := places[:min(3, len(places))], 0
		for _, place := range group {
			bits = bits<<8 | int(sum[place])
		}
		for range len(group) + 1 {
			out, bits = append(out, cryptAlphabet[bits&63]), bits>>6
		}
	}
	return string(out)
}

func md5Crypt(b *budget.Budget, password, salt []byte) string {
	h := md5.New()
	pieces := [][]byte{password, []byte("$1$"), salt, cycled(sumOf(h, nil, password, salt, password), len(password))}
	for bits := len(password); bits > 0; bits >>= 1 {
		pieces = append(pieces, [...][]byte{password[:1], {0}}[bits&1])
	}
	sum := stretch(b, h, sumOf(h, nil, pieces...), password, salt, 1000)
	return cryptText(sum, []int{0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11})
}

func shaCrypt(b *budget.Budget, h hash.Hash, password, salt []byte, rounds int) string {
	alternate := sumOf(h, nil, password, salt, password)
	pieces := [][]byte{password, salt, cycled(alternate, len(password))}
	for bits := len(password); bits > 0; bits >>= 1 {
		pieces = append(pieces, [...][]byte{password, alternate}[bits&1])
	}
	sum := sumOf(h, nil, pieces...)
	password = cycled(sumOf(h, nil, bytes.Repeat(password, len(password))), len(password))
	salt = cycled(sumOf(h, nil, bytes.Repeat(salt, 16+int(sum[0]))), len(salt))
	sum = stretch(b, h, sum, password, salt, rounds)

	// Each group takes a byte from each third of the sum, and starts from a different third.
	third, turn, tail := len(sum)/3, 1, []int{63}
	if len(sum) == sha256.Size {
		turn, tail = 2, []int{31, 30}
	}
	var places []int
	for i := range third {
		for n := range 3 {
			places = append(places, i+(i*turn+n)%3*third)
		}
	}
	return cryptText(sum, append(places, tail...))
}

// bcrypt returns the salt and the hash. Go's package for it cannot be given a salt.
func bcrypt(b *budget.Budget, password []byte, encodedSalt string, cost int) string {
	salt, _ := bcryptBase64.DecodeString(encodedSalt)
	key := append(password, 0)
	cipher, _ := blowfish.NewSaltedCipher(key, salt)
	for range int64(1) << cost {
		b.CheckDeadline()
		blowfish.ExpandKey(key, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for i := range 3 * 64 {
		block := text[i%3*blowfish.BlockSize:]
		cipher.Encrypt(block, block)
	}
	return bcryptBase64.EncodeToString(salt) + bcryptBase64.EncodeToString(text[:23])
}
