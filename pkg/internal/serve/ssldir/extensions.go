package ssldir

import (
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Names gives the short names of a certificate's extensions, by their dotted OIDs.
type Names map[string]string

// puppetArc is where Puppet's extensions lie: the registered ones below 1, a site's below 2, and those for authorisation below 3.
const puppetArc = "1.3.6.1.4.1.34380.1."

// registered holds the names of 1.1, 1.2 and so on (ssl/oids.rb).
var registered = strings.Fields(`uuid instance_id image_name preshared_key cost_center product project application service
	employee created_by environment role software_version department cluster provisioner region datacenter zone network
	securitypolicy cloudplatform apptier hostname owner`)

// ParseNames returns Puppet's own names with those of a custom_trusted_oid_mapping.yaml, which may be empty.
func ParseNames(mapping []byte) (Names, error) {
	var file struct {
		Mapping map[string]struct{ Shortname string } `yaml:"oid_mapping"`
	}
	if err := yaml.Unmarshal(mapping, &file); err != nil {
		return nil, err
	}
	names := Names{}
	for oid, given := range file.Mapping {
		if given.Shortname == "" {
			return nil, fmt.Errorf("the OID %s has no shortname", oid)
		}
		names[oid] = given.Shortname
	}
	maps.Copy(names, Names{
		puppetArc + "3.1": "pp_authorization", puppetArc + "3.2": "pp_auth_auto_renew", puppetArc + "3.13": "pp_auth_role", puppetArc + "3.39": "pp_cli_auth",
	})
	for i, name := range registered {
		names[puppetArc+"1."+strconv.Itoa(i+1)] = "pp_" + name
	}
	return names, nil
}

// Extension is an entry of $trusted['extensions'].
type Extension struct{ Name, Value string }

// Extensions returns Puppet's extensions of a certificate, in its order.
func (n Names) Extensions(certificate *x509.Certificate) (extensions []Extension) {
	for _, extension := range certificate.Extensions {
		name := extension.Id.String()
		if below, ok := strings.CutPrefix(name, puppetArc); !ok || len(below) < 3 || !strings.Contains("123", below[:1]) || below[1] != '.' {
			continue
		}
		if short, known := n[name]; known {
			name = short
		}
		var text string
		if rest, err := asn1.Unmarshal(extension.Value, &text); err != nil || len(rest) > 0 {
			text = string(extension.Value) // as old authorities wrote it
		}
		extensions = append(extensions, Extension{name, text})
	}
	return extensions
}
