// Command ldap is an external node classifier for nodes that are kept in LDAP.
//
//	ldap -url ldaps://ldap.example.com -base ou=Hosts,dc=example,dc=com NODE
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const timeout = 20 * time.Second

type options struct {
	url, base, user, passwordFile, ca string
	startTLS                          bool
}

func main() {
	var o options
	flag.StringVar(&o.url, "url", "", "the server's `URL`: ldap://, ldaps:// or ldapi://")
	flag.StringVar(&o.base, "base", "", "the `DN` under which nodes are kept")
	flag.StringVar(&o.user, "user", "", "the `DN` to sign in as")
	flag.StringVar(&o.passwordFile, "password-file", "", "the `FILE` with that user's password")
	flag.StringVar(&o.ca, "ca", "", "the `FILE` with the authority that signed the server's certificate")
	flag.BoolVar(&o.startTLS, "starttls", false, "start TLS on an ldap:// connection")
	flag.Parse()
	if flag.NArg() != 1 || o.url == "" || o.base == "" {
		fmt.Fprintln(os.Stderr, "usage: ldap -url URL -base DN [flags] NODE")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := run(&o, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(o *options, certname string) error {
	conn, err := connect(o)
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", o.url, err)
	}
	defer conn.Close()
	answer, err := directory{conn, o.base}.classify(certname)
	if err != nil {
		return err
	}
	// JSON is YAML too, and its quotes keep "no" and "010" text.
	return json.NewEncoder(os.Stdout).Encode(answer)
}

func connect(o *options) (*ldap.Conn, error) {
	address, err := url.Parse(o.url)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: address.Hostname(), MinVersion: tls.VersionTLS12}
	if o.ca != "" {
		text, err := os.ReadFile(o.ca)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, errors.Join(fmt.Errorf("no certificate in %s", o.ca), err)
		}
	}
	conn, err := ldap.DialURL(o.url, ldap.DialWithTLSConfig(config), ldap.DialWithDialer(&net.Dialer{Timeout: timeout}))
	if err != nil {
		return nil, err
	}
	conn.SetTimeout(timeout)
	if o.startTLS {
		err = conn.StartTLS(config)
	}
	if err == nil && o.user != "" {
		var password []byte
		if password, err = os.ReadFile(o.passwordFile); err == nil {
			err = conn.Bind(o.user, strings.TrimRight(string(password), "\r\n"))
		}
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
