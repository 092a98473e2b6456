package fileserver

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/serve/frozen"
)

// Metadata is what Puppet says of a file (file_serving/metadata.rb).
type Metadata struct {
	Path         string   `json:"path"`
	RelativePath *string  `json:"relative_path"`
	Links        string   `json:"links"`
	Owner        uint32   `json:"owner"`
	Group        uint32   `json:"group"`
	Mode         uint32   `json:"mode"`
	Checksum     Checksum `json:"checksum"`
	Type         string   `json:"type"`
	Destination  *string  `json:"destination"`
}

// Checksum has no value for a link to something that cannot be read.
type Checksum struct {
	Type  string  `json:"type"`
	Value *string `json:"value"`
}

// style is how a request wants files described.
type style struct {
	links, checksum string
	permissions     bool // the files' own, in place of fixed ones
}

var digests = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	"md5lite": md5.New, "sha1lite": sha1.New, "sha256lite": sha256.New,
}

func styleOf(query url.Values) (style, error) {
	permissions := cmp.Or(query.Get("source_permissions"), "ignore")
	s := style{cmp.Or(query.Get("links"), "manage"), cmp.Or(query.Get("checksum_type"), "sha256"), permissions != "ignore"}
	if s.links == "ignore" {
		s.links = "manage"
	}
	switch {
	case s.links != "manage" && s.links != "follow":
		return s, fmt.Errorf("%w: links cannot be %q", ErrInvalid, s.links)
	case digests[s.checksum] == nil && !slices.Contains([]string{"mtime", "ctime", "none"}, s.checksum):
		return s, fmt.Errorf("%w: there is no checksum_type %q", ErrInvalid, s.checksum)
	case !slices.Contains([]string{"use", "use_when_creating", "ignore"}, permissions):
		return s, fmt.Errorf("%w: source_permissions cannot be %q", ErrInvalid, permissions)
	}
	return s, nil
}

// Metadata describes one file.
func (s *Server) Metadata(key string, query url.Values) (Metadata, error) {
	wanted, err := styleOf(query)
	if err != nil {
		return Metadata{}, err
	}
	r, err := s.split(key)
	if err != nil {
		return Metadata{}, err
	}
	found, err := r.find()
	if err != nil {
		return Metadata{}, err
	}
	return r.describe(found, wanted)
}

var ownUser, ownGroup = uint32(os.Geteuid()), uint32(os.Getegid())

func (r request) describe(p place, wanted style) (m Metadata, err error) {
	if wanted.links == "follow" {
		if p, err = r.follow(p); err != nil {
			return m, err
		}
	}
	m = Metadata{Path: p.path, Links: wanted.links, Owner: ownUser, Group: ownGroup, Mode: 0o644, Checksum: Checksum{Type: wanted.checksum}}
	if wanted.permissions {
		m.Owner, m.Group = p.Owner()
		m.Mode = unixMode(p.Mode())
	}
	switch {
	case p.IsDir():
		m.Type, m.Checksum.Type = "directory", "ctime"
	case p.IsLink():
		m.Type, m.Destination = "link", new(p.LinkText())
		if target, err := r.follow(p); err == nil {
			m.Checksum.Value, _ = checksum(target.Entry, m.Checksum.Type)
		}
		return m, nil
	case p.Mode().IsRegular():
		m.Type = "file"
	default:
		return m, fmt.Errorf("%s is no file, folder or link", p.path)
	}
	if m.Checksum.Value, err = checksum(p.Entry, m.Checksum.Type); err != nil {
		return m, fmt.Errorf("%s: %w", p.path, err)
	}
	return m, nil
}

func unixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}

func checksum(entry *frozen.Entry, kind string) (*string, error) {
	const rubyTime = time.DateTime + " -0700"
	var sum string
	switch kind {
	case "none":
	case "mtime":
		sum = entry.ModTime().Format(rubyTime)
	case "ctime":
		sum = entry.ChangeTime().Format(rubyTime)
	default:
		content, err := entry.Content()
		if err == nil {
			sum, err = digest(content, kind)
		}
		if err != nil {
			return nil, err
		}
	}
	return new("{" + kind + "}" + sum), nil
}

func digest(content *frozen.Content, kind string) (string, error) {
	if kind == "sha256" {
		return content.Digest.String(), nil
	} else if known, found := content.Notes.Load(kind); found {
		return known.(string), nil
	}
	var bytes io.Reader = content.Reader()
	if strings.HasSuffix(kind, "lite") {
		bytes = io.LimitReader(bytes, 512)
	}
	hash := digests[kind]()
	if _, err := io.Copy(hash, bytes); err != nil {
		return "", err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	content.Notes.Store(kind, sum)
	return sum, nil
}
