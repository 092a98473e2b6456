package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// legacyNames are the flat facts that repeat a structured one. Old modules read them, so they must follow.
var legacyNames = map[string]string{
	"os.family": "osfamily", "os.name": "operatingsystem", "os.architecture": "architecture", "os.hardware": "hardwaremodel",
	"os.release.full": "operatingsystemrelease", "os.release.major": "operatingsystemmajrelease",
	"os.distro.codename": "lsbdistcodename", "os.distro.id": "lsbdistid", "os.distro.description": "lsbdistdescription",
	"os.distro.release.full": "lsbdistrelease", "os.distro.release.major": "lsbmajdistrelease",
	"networking.domain": "domain", "networking.fqdn": "fqdn", "networking.hostname": "hostname", "networking.ip": "ipaddress",
}

// Amendment returns the JSON of an inventory.Amendment that replaces some facts. A name has dots between its
// levels. A value stays text where the fact was text, so that a release of 13 is '13'; otherwise it is JSON if it can be.
func Amendment(facts *value.Hash, overrides map[string]string) (string, error) {
	changed := value.NewHash(len(overrides))
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		var given value.Value = value.String(overrides[name])
		if _, wasText := dig(facts, name).(value.String); !wasText {
			if parsed, err := decode.JSON(overrides[name]); err == nil {
				given = parsed
			}
		}
		if err := put(changed, name, given); err != nil {
			return "", fmt.Errorf("--to-fact %s: %w", name, err)
		}
		if legacy := legacyNames[name]; legacy != "" && facts.Field(legacy) != nil && overrides[legacy] == "" {
			changed.PutField(legacy, given)
		}
	}
	text, err := catalog.Encode(catalog.Hash{{Key: "facts", Value: types.ToDocument(changed)}}, catalog.JSON)
	return string(text), err
}

func put(hash *value.Hash, name string, given value.Value) error {
	first, rest, nested := strings.Cut(name, ".")
	if !nested {
		hash.PutField(name, given)
		return nil
	}
	inner, isHash := hash.Field(first).(*value.Hash)
	if !isHash && hash.Field(first) != nil {
		return fmt.Errorf("%s is no hash", first)
	}
	inner = inner.Copy(1)
	hash.PutField(first, inner)
	return put(inner, rest, given)
}
