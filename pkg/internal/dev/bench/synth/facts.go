// Package synth makes the facts of the fleets that troupe is measured on.
package synth

import (
	"crypto/sha1" //nolint:gosec // SSHFP records use it
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/catalog"
)

type role struct {
	name       string
	systems    []string
	gibibytes  []int
	processors []int
	facts      []any // that the role's modules add
}

var (
	allSystems = []string{"debian-11", "ubuntu-20.04", "redhat-8"}
	debianLike = allSystems[:2]
	roles      = []role{
		{"web", allSystems, []int{8, 16, 32}, []int{4, 8, 16}, []any{"apache_version", "2.4.41"}},
		{"lb", allSystems, []int{4, 8, 16}, []int{4, 8}, []any{"haproxy_version", "2.2.9"}},
		{"app", allSystems, []int{16, 32, 64}, []int{8, 16}, nil},
		{"pgsql", allSystems, []int{32, 64, 128, 256}, []int{16, 32}, nil},
		{"mysql", allSystems, []int{32, 64, 128}, []int{16, 32}, []any{"mysql_version", "10.5.12", "mysqld_version", "mysqld  Ver 10.5.12-MariaDB"}},
		{"cache", debianLike, []int{16, 32, 64}, []int{4, 8}, []any{"redis_server_version", "6.0.16"}}, // the redis module refuses EL 8
		{"mq", allSystems, []int{8, 16, 32}, []int{4, 8}, []any{"rabbitmq_version", "3.8.9"}},
		{"zk", allSystems, []int{4, 8, 16}, []int{2, 4}, nil},
		{"keystone", allSystems, []int{8, 16}, []int{4, 8}, []any{"apache_version", "2.4.41"}},
		{"compute", allSystems, []int{256, 384, 512}, []int{48, 64, 96}, nil},
		{"bastion", allSystems, []int{2, 4}, []int{2}, nil},
		{"monitor", allSystems, []int{16, 32}, []int{8, 16}, nil},
	}
	datacenters     = []string{"ams1", "fra1", "nyc1"}
	systemdVersions = map[string]string{"debian-11": "247", "ubuntu-20.04": "245", "redhat-8": "239"}
)

const (
	hostsPerSubnet = 240
	subnetsPerRole = 20
	mebibyte       = 1 << 20
	gibibyte       = 1 << 30
)

// Fleet makes nodes from a base set of facts for each system. A node is the same
// however many are made, so a small fleet is part of a large one; the first 36
// cover every role on each of its systems.
type Fleet struct{ bases map[string]string }

// NewFleet reads the base facts from a folder.
func NewFleet(folder string) (*Fleet, error) {
	fleet := &Fleet{map[string]string{}}
	for _, system := range allSystems {
		text, err := os.ReadFile(filepath.Join(folder, system+".json"))
		if err != nil {
			return nil, err
		}
		fleet.bases[system] = string(text)
	}
	return fleet, nil
}

// WriteFacts writes NODE.json for the nodes from first up to, but not including, end.
func (f *Fleet) WriteFacts(folder string, first, end int) error {
	if most := len(roles) * hostsPerSubnet * subnetsPerRole; end > most {
		return fmt.Errorf("the fleet has at most %d nodes", most)
	}
	for index := first; index < end; index++ {
		n, err := f.node(index)
		if err == nil {
			err = writeFacts(folder, n.name, n.facts)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeFacts(folder, name string, facts catalog.Hash) error {
	text, err := catalog.Encode(facts, catalog.JSON)
	if err == nil {
		err = os.MkdirAll(folder, 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name+".json"), append(text, '\n'), 0o644)
}

type node struct {
	name   string
	facts  catalog.Hash
	source *rand.ChaCha8
	*rand.Rand
}

func (f *Fleet) node(index int) (*node, error) {
	turn, slot := index/len(roles), index%len(roles)
	role := roles[slot]
	system, site := role.systems[turn%len(role.systems)], (slot+turn+turn/3)%len(datacenters)
	hostname, domain := fmt.Sprintf("%s%03d", role.name, turn+1), datacenters[site]+".example.com"
	n := &node{name: hostname + "." + domain}
	n.source = rand.NewChaCha8(sha256.Sum256([]byte(n.name)))
	n.Rand = rand.New(n.source)

	subnet := fmt.Sprintf("10.%d.%d", 10*(site+1), slot*subnetsPerRole+turn/hostsPerSubnet+1)
	text := strings.NewReplacer(
		"node.example.com", n.name, `"example.com"`, `"`+domain+`"`, `"node"`, `"`+hostname+`"`,
		"192.0.2.15", fmt.Sprintf("%s.%d", subnet, turn%hostsPerSubnet+10), "192.0.2", subnet,
		"02:00:00:00:00:00", fmt.Sprintf("02:00:00:00:%02x:%02x", index>>8, index&255),
		"fe80::ff:fe00:0", fmt.Sprintf("fe80::ff:fe00:%x", index),
		"00000000-0000-4000-8000-000000000000", n.uuid(),
	).Replace(f.bases[system])
	base, err := catalog.DecodeValue([]byte(text), catalog.JSON)
	if err != nil {
		return nil, fmt.Errorf("the base facts of %s: %w", system, err)
	}
	n.facts, _ = base.(catalog.Hash)

	processors := role.processors[n.IntN(len(role.processors))]
	n.setMemory(role.gibibytes[n.IntN(len(role.gibibytes))])
	n.setProcessors(processors)
	n.setUptime()
	n.setHostKeys()
	n.setModuleFacts(system, processors)
	n.set(role.facts...)
	n.set("clientcert", n.name, "clientversion", "7.23.0", "clientnoop", false,
		"datacenter", datacenters[site], "rack", fmt.Sprintf("r%02d", n.between(1, 41)))
	switch role.name {
	case "compute":
		n.set("libvirt_uuid", n.uuid())
		n.addGuestInterfaces()
	case "mysql":
		n.set("mysql_server_id", index+1)
	}
	return n, nil
}

// set takes dotted names, each followed by its value.
func (n *node) set(pairs ...any) {
	for pair := range slices.Chunk(pairs, 2) {
		n.facts = with(n.facts, pair[0].(string), pair[1])
	}
}

func with(hash catalog.Hash, dotted string, value any) catalog.Hash {
	key, rest, nested := strings.Cut(dotted, ".")
	index := slices.IndexFunc(hash, func(e catalog.Entry) bool { return e.Key == key })
	if index < 0 {
		index, hash = len(hash), append(hash, catalog.Entry{Key: key})
	}
	if nested {
		inner, _ := hash[index].Value.(catalog.Hash)
		value = with(inner, rest, value)
	}
	hash[index].Value = value
	return hash
}

func get[T any](hash catalog.Hash, keys ...string) T {
	var value any = hash
	for _, key := range keys {
		hash, _ = value.(catalog.Hash)
		value, _ = hash.Get(key)
	}
	typed, _ := value.(T)
	return typed
}

func (n *node) between(from, below int) int { return from + n.IntN(below-from) }

func (n *node) bytes(count int) []byte {
	random := make([]byte, count)
	_, _ = n.source.Read(random) // it cannot fail
	return random
}

func (n *node) uuid() string {
	b := n.bytes(16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (n *node) setMemory(gibibytes int) {
	total := gibibytes*gibibyte - n.between(100, 400)*mebibyte // firmware keeps some
	used := total * n.between(10, 85) / 100
	text := func(size int) string { return fmt.Sprintf("%.2f GiB", float64(size)/gibibyte) }
	n.set("memory.system.total", text(total), "memory.system.total_bytes", total,
		"memory.system.used", text(used), "memory.system.used_bytes", used,
		"memory.system.available", text(total-used), "memory.system.available_bytes", total-used,
		"memory.system.capacity", fmt.Sprintf("%.2f%%", 100*float64(used)/float64(total)),
		"memorysize", text(total), "memorysize_mb", float64(total)/mebibyte,
		"memoryfree", text(total-used), "memoryfree_mb", float64(total-used)/mebibyte)
}

func (n *node) setProcessors(count int) {
	model := get[[]any](n.facts, "processors", "models")[:1]
	n.set("processors.count", count, "processors.cores", count, "processors.models", slices.Repeat(model, count), "processorcount", count)
	for i := range count {
		n.set(fmt.Sprint("processor", i), model[0])
	}
}

func (n *node) setUptime() {
	const hour, day = 3600, 86400
	seconds := n.between(2*day, 400*day)
	text := fmt.Sprintf("%d days", seconds/day)
	n.set("system_uptime.days", seconds/day, "system_uptime.hours", seconds/hour, "system_uptime.seconds", seconds, "system_uptime.uptime", text,
		"uptime", text, "uptime_days", seconds/day, "uptime_hours", seconds/hour, "uptime_seconds", seconds)
	for _, span := range []string{"15m", "1m", "5m"} {
		n.set("load_averages."+span, float64(n.IntN(400))/100)
	}
}

// setHostKeys uses random bytes of the right length: they are nobody's keys.
func (n *node) setHostKeys() {
	for _, key := range []struct {
		kind, label  string
		number, size int
	}{{"rsa", "ssh-rsa", 1, 396}, {"ecdsa", "ecdsa-sha2-nistp256", 3, 81}, {"ed25519", "ssh-ed25519", 4, 36}} {
		blob := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(key.label))), []byte(key.label), n.bytes(key.size))
		text := base64.StdEncoding.EncodeToString(blob)
		short := fmt.Sprintf("SSHFP %d 1 %x", key.number, sha1.Sum(blob))
		long := fmt.Sprintf("SSHFP %d 2 %x", key.number, sha256.Sum256(blob))
		prefix := "ssh." + key.kind
		n.set(prefix+".fingerprints.sha1", short, prefix+".fingerprints.sha256", long, prefix+".key", text, prefix+".type", key.label,
			"ssh"+key.kind+"key", text, "sshfp_"+key.kind, short+"\n"+long)
	}
}

func (n *node) addGuestInterfaces() {
	for range n.between(8, 60) {
		tap, mac := fmt.Sprintf("tap%x", n.bytes(4)), "fe:16:3e:"+net.HardwareAddr(n.bytes(3)).String()
		n.set("networking.interfaces."+tap+".mac", mac, "networking.interfaces."+tap+".mtu", 1450, "macaddress_"+tap, mac, "mtu_"+tap, 1450)
	}
	var names []string
	for _, entry := range get[catalog.Hash](n.facts, "networking", "interfaces") {
		names = append(names, entry.Key)
	}
	slices.Sort(names)
	n.set("interfaces", strings.Join(names, ","))
}

// setModuleFacts adds the custom facts that an agent gets from the modules by pluginsync.
func (n *node) setModuleFacts(system string, processors int) {
	clamp := func(count, least, most int) int { return min(max(count, least), most) }
	n.set("collectd_version", "5.9.2", "ip6tables_version", "1.8.4", "iptables_version", "1.8.4", "is_pe", false,
		"os_service_default", "<SERVICE DEFAULT>", "os_workers", clamp(processors/2, 2, 12),
		"os_workers_heat_engine", clamp(processors/2, 4, 24), "os_workers_keystone", clamp(processors, 4, 24),
		"os_workers_large", clamp(processors/2, 1, 24), "os_workers_small", clamp(processors/4, 2, 8),
		"package_provider", "dnf", "puppet_environmentpath", "/etc/puppetlabs/code/environments",
		"puppet_server", "puppet.example.com", "puppet_vardir", "/opt/puppetlabs/puppet/cache",
		"python_dir", "/usr/lib/python3.6/site-packages", "root_home", "/root", "service_provider", "systemd",
		"ssh_server_version_full", "8.4p1", "ssh_server_version_major", "8", "ssh_server_version_release", "8.4", "systemd", true,
		"systemd_internal_services", catalog.Hash{{Key: "systemd-journald.service", Value: "static"}, {Key: "systemd-logind.service", Value: "static"}},
		"systemd_version", systemdVersions[system])
	if system == "debian-11" {
		n.set("collectd_version", "5.12.0")
	}
	if slices.Contains(debianLike, system) {
		n.set("package_provider", "apt", "python_dir", "/usr/lib/python3/dist-packages", "apt_has_updates", false,
			"apt_reboot_required", false, "apt_update_last_success", 1700000000, "iptables_persistent_version", "1.0.15")
	}
}
