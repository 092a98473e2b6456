package hiera

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"slices"
	"sync"

	"troupe/pkg/internal/diag"
)

// decryptor opens the PKCS #7 envelopes that hiera-eyaml makes for one key.
type decryptor struct {
	key     *rsa.PrivateKey
	secrets sync.Map // ciphertext → clear text
}

type envelope struct {
	Type asn1.ObjectIdentifier
	Data struct {
		Version    int
		Recipients []struct {
			Version     int
			Certificate asn1.RawValue
			Algorithm   asn1.RawValue
			Key         []byte
		} `asn1:"set"`
		Content struct {
			Type   asn1.ObjectIdentifier
			Cipher struct {
				Algorithm asn1.ObjectIdentifier
				IV        []byte
			}
			Ciphertext []byte `asn1:"tag:0"`
		}
	} `asn1:"explicit,tag:0"`
}

// aesInCBCMode names AES with keys of 128, 192 and 256 bits.
var aesInCBCMode = []string{"2.16.840.1.101.3.4.1.2", "2.16.840.1.101.3.4.1.22", "2.16.840.1.101.3.4.1.42"}

// streamed starts a sequence of unknown length, which BER allows and DER does not.
var streamed = []byte{0x30, 0x80}

// newDecryptor takes a key in DER, or the first one among blocks of PEM, as OpenSSL does.
func newDecryptor(text []byte) (*decryptor, error) {
	key := parseKeyDER(text)
	for rest := bytes.TrimPrefix(text, []byte("\uFEFF")); key == nil; {
		var block *pem.Block
		block, rest = pem.Decode(rest)
		if block == nil {
			return nil, errors.New("the private key is not an RSA key without a passphrase")
		}
		key = parseKeyDER(block.Bytes)
	}
	return &decryptor{key: key}, nil
}

// parseKeyDER reads PKCS #1 or PKCS #8, and gives nil for anything else.
func parseKeyDER(der []byte) *rsa.PrivateKey {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	key, _ := parsed.(*rsa.PrivateKey)
	return key
}

// errWrongKey is the one answer to every failure of the keys or the padding, so as to tell nothing about either.
var errWrongKey = errors.New("it was made for other keys, or is damaged")

func (d *decryptor) open(der []byte) ([]byte, error) {
	var parsed envelope
	if _, err := asn1.Unmarshal(der, &parsed); err != nil {
		if bytes.HasPrefix(der, streamed) || bytes.HasPrefix(der, []byte("-----BEGIN")) {
			return nil, diag.Decline("an eyaml secret that is not in DER")
		}
		return nil, errors.New("it is not a PKCS #7 envelope")
	}
	content := parsed.Data.Content
	if !slices.Contains(aesInCBCMode, content.Cipher.Algorithm.String()) {
		return nil, diag.Decline("an eyaml secret whose cipher is not AES in CBC mode")
	}
	for _, recipient := range parsed.Data.Recipients {
		//nolint:staticcheck // eyaml's format has this padding
		if key, err := rsa.DecryptPKCS1v15(nil, d.key, recipient.Key); err == nil {
			return decryptCBC(key, content.Cipher.IV, content.Ciphertext)
		}
	}
	return nil, errWrongKey
}

func decryptCBC(key, iv, ciphertext []byte) ([]byte, error) {
	block, err := aes.NewCipher(key)
	if err != nil || len(iv) != aes.BlockSize || len(ciphertext) == 0 || len(ciphertext)%aes.BlockSize != 0 {
		return nil, errWrongKey
	}
	padded := make([]byte, len(ciphertext))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(padded, ciphertext)
	last := padded[len(padded)-1:]
	text, found := bytes.CutSuffix(padded, bytes.Repeat(last, int(last[0])))
	if !found || last[0] == 0 || last[0] > aes.BlockSize {
		return nil, errWrongKey
	}
	return text, nil
}
