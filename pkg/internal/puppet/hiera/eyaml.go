package hiera

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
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
		s.revealed = append(s.revealed, known.(string))
		return known.(string)
	}
	envelope, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(ciphertext, "="))
	var clear []byte
	if err == nil {
		clear, err = d.open(envelope)
	}
	if err != nil {
		failAt(at, "cannot decrypt this secret: %v", err)
	}
	d.secrets.Store(ciphertext, string(clear))
	s.revealed = append(s.revealed, string(clear))
	return string(clear)
}

// keyPaths says where a level's keys are.
type keyPaths struct{ private, public, privateVariable, publicVariable string }

// keyring holds decryptors by the digests of their keys. Each compile still
// reads the keys through its own host, which may refuse.
type keyring struct{ decryptors sync.Map }

func (s *session) decryptor(options *value.Hash, at diag.Pos) *decryptor {
	paths := keyPaths{
		cmp.Or(s.settings.EyamlPrivateKey, field(options, "pkcs7_private_key")),
		cmp.Or(s.settings.EyamlPublicKey, field(options, "pkcs7_public_key")),
		field(options, "pkcs7_private_key_env_var"), field(options, "pkcs7_public_key_env_var"),
	}
	if s.settings.EyamlPrivateKey != "" {
		paths = keyPaths{private: paths.private, public: s.settings.EyamlPublicKey}
	}
	if d := s.decryptors[paths]; d != nil {
		return d
	}
	private := s.readKey("private", paths.private, paths.privateVariable, at)
	var public []byte // a private key that a flag names is enough
	if paths.public != "" || s.settings.EyamlPrivateKey == "" {
		public = s.readKey("public", paths.public, paths.publicVariable, at)
	}
	digests := [2][sha256.Size]byte{sha256.Sum256(private), sha256.Sum256(public)}
	known, found := s.data.keyring.decryptors.Load(digests)
	if !found {
		d, err := newDecryptor(private, public)
		if err != nil {
			failAt(at, "cannot use the eyaml keys: %v", err)
		}
		known, _ = s.data.keyring.decryptors.LoadOrStore(digests, d)
	}
	if s.decryptors == nil {
		s.decryptors = map[keyPaths]*decryptor{}
	}
	s.decryptors[paths] = known.(*decryptor)
	return s.decryptors[paths]
}

func (s *session) readKey(which, file, variable string, at diag.Pos) []byte {
	if variable != "" {
		if text, set, err := s.compile.Host().Getenv(variable); host.Guard(err) == nil && set {
			return []byte(text)
		}
	}
	if file == "" {
		failAt(at, "to decrypt this secret, its level in hiera.yaml needs the option pkcs7_%s_key", which)
	}
	content, err := s.compile.Host().ReadKey(file)
	if host.Guard(err) != nil {
		panic(diag.Errorf(diag.Compile, "cannot read the %s key for this secret: %v", which, err).Coded(diag.NoEyamlKey, file).At(at))
	}
	return content
}

// Secrets returns what a compile has decrypted.
func Secrets(data function.DataSession) []string {
	if s, ours := data.(*session); ours {
		return s.revealed
	}
	return nil
}

// UsedStandIns reports whether a compile has put a placeholder in place of a secret.
func UsedStandIns(data function.DataSession) bool {
	s, ours := data.(*session)
	return ours && s.standIns
}
