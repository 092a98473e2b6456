package hiera

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"sync"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

var (
	anySecret  = regexp.MustCompile(`ENC\[.*?\]`)
	secretForm = regexp.MustCompile(`ENC\[(?:(\w+),)?([a-zA-Z0-9+/ =\n]+?)\]`)
)

// decrypt returns v with its secrets in clear, and interpolated.
func (in interpolator) decrypt(v value.Value, options *value.Hash, at diag.Pos, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Array:
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = in.decrypt(item, options, at, depth+1)
		}
		return value.NewArray(items...)
	case *value.Hash:
		hash := value.NewHash(v.Len())
		for _, entry := range v.Entries() {
			hash.Put(in.value(entry.Key, depth), in.decrypt(entry.Value, options, at, depth+1))
		}
		return hash
	case value.String:
		if anySecret.MatchString(string(v)) {
			return in.interpolateSecret(in.reveal(string(v), options, at), at)
		}
	}
	return in.value(v, depth)
}

// interpolateSecret keeps a secret that happens to hold %{…} out of the error that this may give.
func (in interpolator) interpolateSecret(clear string, at diag.Pos) (v value.Value) {
	if !strings.Contains(clear, "%{") {
		return value.String(clear)
	}
	outer := in.inSecret
	in.inSecret = true
	defer func() { in.inSecret = outer }()
	if in.compile.Try(func() { v = in.value(value.String(clear), 0) }) != nil {
		failAt(at, "this secret holds an interpolation, and that fails")
	}
	return v
}

func (s *session) reveal(text string, options *value.Hash, at diag.Pos) string {
	var clear strings.Builder
	end := 0
	for _, match := range secretForm.FindAllStringSubmatchIndex(text, -1) {
		scheme := "PKCS7"
		if match[2] >= 0 {
			scheme = text[match[2]:match[3]]
		}
		clear.WriteString(text[end:match[0]])
		clear.WriteString(s.secret(scheme, strings.Join(strings.Fields(text[match[4]:match[5]]), ""), options, at))
		end = match[1]
	}
	clear.WriteString(text[end:])
	return strings.TrimSuffix(strings.TrimSuffix(clear.String(), "\n"), "\r")
}

func (s *session) secret(scheme, ciphertext string, options *value.Hash, at diag.Pos) string {
	if s.settings.EyamlPlaceholder {
		s.standIns = true
		digest := sha256.Sum256([]byte(ciphertext))
		return "eyaml-placeholder-" + hex.EncodeToString(digest[:8])
	}
	if !strings.EqualFold(scheme, "PKCS7") {
		panic(diag.Decline("eyaml secrets encrypted with %s", scheme).At(at))
	}
	d := s.decryptor(options, at)
	// An RSA decryption costs as much as a quarter of a compile, so compiles share the result.
	if known, found := d.secrets.Load(ciphertext); found {
		return s.decrypted(known.(string))
	}
	clear, err := d.open([]byte(rubyfmt.DecodeBase64(ciphertext)))
	if declined, ok := errors.AsType[*diag.Error](err); ok {
		panic(declined.At(at))
	} else if err != nil {
		failAt(at, "cannot decrypt this secret: %v", err)
	}
	d.secrets.Store(ciphertext, string(clear))
	return s.decrypted(string(clear))
}

func (s *session) decrypted(clear string) string {
	return string(s.compile.Secrets().Enter(value.String(clear)).(value.String))
}

// keySource says where a level's private key is. Like hiera-eyaml since 4.1, we need no public one.
type keySource struct{ file, variable, base64Variable string }

// keyring holds decryptors by the digests of their keys. Each compile still
// reads the keys through its own host, which may refuse.
type keyring struct{ decryptors sync.Map }

func (s *session) decryptor(options *value.Hash, at diag.Pos) *decryptor {
	from := keySource{file: s.settings.EyamlPrivateKey}
	if from.file == "" {
		from = keySource{field(options, "pkcs7_private_key"), field(options, "pkcs7_private_key_env_var"), field(options, "pkcs7_b64_private_key_env_var")}
	}
	if d := s.decryptors[from]; d != nil {
		return d
	}
	key := s.readKey(from, at)
	digest := sha256.Sum256(key)
	known, found := s.data.keyring.decryptors.Load(digest)
	if !found {
		d, err := newDecryptor(key)
		if err != nil {
			failAt(at, "cannot use the eyaml key: %v", err)
		}
		known, _ = s.data.keyring.decryptors.LoadOrStore(digest, d)
	}
	if s.decryptors == nil {
		s.decryptors = map[keySource]*decryptor{}
	}
	s.decryptors[from] = known.(*decryptor)
	return s.decryptors[from]
}

func (s *session) readKey(from keySource, at diag.Pos) []byte {
	if variable := cmp.Or(from.variable, from.base64Variable); variable != "" {
		text, set, err := s.compile.Host().Getenv(variable)
		if host.Guard(err) != nil || !set {
			panic(diag.Errorf(diag.Compile, "the variable %s, which should hold the key for this secret, is not set", variable).Coded(diag.NoEyamlKey, variable).At(at))
		}
		if variable == from.variable {
			return []byte(text)
		}
		return []byte(rubyfmt.DecodeBase64(text))
	}
	if from.file == "" {
		failAt(at, "to decrypt this secret, its level in hiera.yaml needs the option pkcs7_private_key")
	}
	content, err := s.compile.Host().ReadKey(from.file)
	if host.Guard(err) != nil {
		panic(diag.Errorf(diag.Compile, "cannot read the private key for this secret: %v", err).Coded(diag.NoEyamlKey, from.file).At(at))
	}
	return content
}

// UsedStandIns reports whether a compile has put a placeholder in place of a secret.
func UsedStandIns(data function.DataSession) bool {
	s, ours := data.(*session)
	return ours && s.standIns
}
