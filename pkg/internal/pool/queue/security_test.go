package queue_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/queue"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, content []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// certificate makes one that is its own authority, for a server on loopback or for a client.
func certificate(t *testing.T) (certificateFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	return write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
}

// credentials returns a server's configuration, and a file for a user of an account that it knows.
func credentials(t *testing.T) (config, file string) {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	config = fmt.Sprintf("operator: %s\nresolver: MEMORY\nresolver_preload: {%s: %s}",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator)))
	return config, write(t, must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
}

func TestWaysToSignIn(t *testing.T) {
	serverCert, serverKey := certificate(t)
	clientCert, clientKey := certificate(t)
	tls := fmt.Sprintf("cert_file: %q, key_file: %q", serverCert, serverKey)
	operator, known := credentials(t)
	_, unknown := credentials(t)
	user, stranger := must(nkeys.CreateUser()), must(nkeys.CreateUser())
	const password = `authorization { user: ann, password: hunter2 }`
	for name, c := range map[string]struct {
		config     string
		right, bad queue.Options
	}{
		"password":        {password, queue.Options{User: "ann", Password: "hunter2"}, queue.Options{User: "ann", Password: "hunter3"}},
		"password in URL": {password, queue.Options{URL: "nats://ann:hunter2@"}, queue.Options{URL: "nats://ann:hunter3@"}},
		"mistyped URL":    {password, queue.Options{URL: "ann:hunter2@"}, queue.Options{URL: "nats://ann:hunter2%zz@"}},
		"token":           {`authorization { token: hunter2 }`, queue.Options{User: "hunter2"}, queue.Options{User: "hunter3"}},
		"nkey": {
			fmt.Sprintf("authorization { users: [{nkey: %s}] }", must(user.PublicKey())),
			queue.Options{NKey: write(t, must(user.Seed()))}, queue.Options{NKey: write(t, must(stranger.Seed()))},
		},
		"credentials": {operator, queue.Options{Creds: known}, queue.Options{Creds: unknown}},
		"TLS":         {"tls {" + tls + "}", queue.Options{TLSCA: serverCert}, queue.Options{TLSCA: clientCert}},
		"TLS first":   {"tls { handshake_first: true, " + tls + "}", queue.Options{TLSCA: serverCert, TLSFirst: true}, queue.Options{TLSFirst: true}},
		"client certificate": {
			fmt.Sprintf("tls { verify: true, ca_file: %q, %s }", clientCert, tls),
			queue.Options{TLSCA: serverCert, TLSCert: clientCert, TLSKey: clientKey}, queue.Options{TLSCA: serverCert},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := pooltest.Server(t, func(options *server.Options) {
				options.JetStream = false
				if err := options.ProcessConfigFile(write(t, []byte(c.config))); err != nil {
					t.Fatal(err)
				}
			})
			connect := func(options queue.Options) (*queue.Conn, error) {
				options.URL += s.Addr().String()
				return queue.Connect(t.Context(), options, queue.Client{Role: queue.Worker, Wait: time.Second, Notify: func(message string) {
					if strings.Contains(message, "hunter") {
						t.Errorf("the user is told %q", message)
					}
				}})
			}
			conn, err := connect(c.right)
			if err != nil {
				t.Fatal(err)
			}
			conn.Close()
			if _, err := connect(c.bad); err == nil || strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "no NATS server") {
				t.Errorf("the wrong secret gives %v", err)
			}
		})
	}
}

func TestAddressHoldsNoSecret(t *testing.T) {
	for url, want := range map[string]string{
		"nats://a:4222, nats://b:4222":                "nats://a:4222,nats://b:4222",
		"tls://ann:hunter2@a:4222":                    "tls://a:4222",
		"hunter2@a":                                   "a",
		"nats://ann:hun,ter@2@a":                      "nats://a",
		"ann:hun://ter@a":                             "a",
		"nats://ann:hunter2@a,nats://ann:hunter2@b:1": "nats://b:1",
	} {
		if got := (queue.Options{URL: url}).Address(); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}
