package puppetfile

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5" //nolint:gosec // the only checksum of old releases
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	defaultForge = "https://forgeapi.puppet.com"
	maxDownload  = 256 << 20
	requestLimit = 5 * time.Minute
)

var releaseForm = regexp.MustCompile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)

// release is what the Forge's v3 API says of one.
type release struct {
	Version string
	File    string `json:"file_uri"`
	SHA256  string `json:"file_sha256"`
	MD5     string `json:"file_md5"`
}

func forgeURL(address string) string {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	return strings.TrimSuffix(address, "/")
}

func (c *Cache) fromForge(ctx context.Context, m Module, deployed string) (folder string, err error) {
	forge := forgeURL(cmp.Or(c.Forge, m.Source, defaultForge))
	if c.Sandbox && c.Forge == "" && !strings.HasPrefix(forge, "https://") {
		return "", fmt.Errorf("--sandbox allows a Puppetfile only an https Forge, not %s", shown(forge))
	}
	version := m.Version
	if slug, there := deployedRelease(deployed); version == "" && !m.Latest && slug == m.slug() {
		version = there // r10k leaves a module without a pin as it finds it
	}
	if version == "" {
		if version, err = c.once(forge+" "+m.slug(), func() (string, error) { return c.latest(ctx, forge, m, deployed) }); err != nil {
			return "", err
		}
	}
	if !releaseForm.MatchString(version) {
		return "", fmt.Errorf("%q is no exact version, such as 1.2.3", version)
	}
	if deployedVersion(m, deployed) == version {
		return deployed, nil
	}
	name := m.slug() + "-" + version
	folder = filepath.Join(c.place(Forge, shown(forge)), name)
	return c.once(folder, func() (string, error) {
		return folder, publish(folder, func(draft string) error { return c.download(ctx, forge, name, draft) })
	})
}

// deployedRelease says which release is in a folder. A git checkout is none, whatever its metadata claims.
func deployedRelease(folder string) (slug, version string) {
	var metadata struct{ Name, Version string }
	file := filepath.Join(folder, "metadata.json")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || !isFolder(folder) || isFolder(filepath.Join(folder, ".git")) {
		return "", ""
	}
	content, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(content, &metadata) != nil {
		return "", ""
	}
	return strings.Replace(metadata.Name, "/", "-", 1), metadata.Version
}

// deployedVersion returns the module's version in a folder, or "". The Forge ignores the case of names.
func deployedVersion(m Module, folder string) string {
	if slug, version := deployedRelease(folder); strings.EqualFold(slug, m.slug()) {
		return version
	}
	return ""
}

// latest asks for a module's newest version. If the Forge cannot say, its last answer stands.
func (c *Cache) latest(ctx context.Context, forge string, m Module, deployed string) (string, error) {
	var module struct {
		Current release `json:"current_release"`
	}
	memo := filepath.Join(c.place(Forge, shown(forge)), m.slug()+".latest")
	err := c.ask(ctx, forge+"/v3/modules/"+m.slug(), &module)
	if err == nil {
		if os.MkdirAll(filepath.Dir(memo), 0o700) == nil {
			_ = os.WriteFile(memo, []byte(module.Current.Version), 0o600) // only a later run without the Forge would miss it
		}
		return module.Current.Version, nil
	}
	last, _ := os.ReadFile(memo)
	version := cmp.Or(string(last), deployedVersion(m, deployed))
	if version == "" || errors.Is(err, errUnknown) {
		return "", err
	}
	c.note("%s has no exact version and the Forge gave no answer, so it is at %s, which may not be the latest", m.slug(), version)
	return version, nil
}

func (c *Cache) download(ctx context.Context, forge, name, folder string) error {
	var r release
	if err := c.ask(ctx, forge+"/v3/releases/"+name, &r); err != nil {
		return err
	}
	address := r.File
	if strings.HasPrefix(address, "/") {
		address = forge + address
	} else if c.Sandbox && !strings.HasPrefix(address, "https://") {
		return fmt.Errorf("--sandbox allows only https downloads, not %s", shown(address))
	}
	archive, err := c.get(ctx, address)
	switch {
	case err != nil:
		return err
	case r.SHA256 == "" && r.MD5 == "":
		return errors.New("the Forge gives no checksum for it")
	case r.SHA256 != "" && r.SHA256 != fmt.Sprintf("%x", sha256.Sum256(archive)),
		r.SHA256 == "" && r.MD5 != fmt.Sprintf("%x", md5.Sum(archive)): //nolint:gosec // see the import
		return errors.New("the download does not match the Forge's checksum")
	}
	if err := unpack(bytes.NewReader(archive), folder); err != nil {
		return fmt.Errorf("cannot unpack the download: %w", err)
	}
	return nil
}

func (c *Cache) ask(ctx context.Context, address string, answer any) error {
	body, err := c.get(ctx, address)
	if err == nil && json.Unmarshal(body, answer) != nil {
		return fmt.Errorf("%s does not answer as a Forge does", shown(address))
	}
	return err
}

var errUnknown = errors.New("the Forge does not have it")

func (c *Cache) get(ctx context.Context, address string) ([]byte, error) {
	if c.Offline {
		return nil, errOffline
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("%s is no valid address", shown(address))
	}
	request.Header.Set("User-Agent", "troupe") // the Forge refuses a request without one
	c.authorize(request)
	client := *cmp.Or(c.Client, http.DefaultClient)
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		c.authorize(next)
		return checkRedirect(next, before)
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", request.URL.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusGone:
		return nil, fmt.Errorf("%w (%s)", errUnknown, shown(address))
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("%s answers with status %d; a private Forge needs --forge and a valid --forge-token", shown(address), response.StatusCode)
	default:
		return nil, fmt.Errorf("%s answers with status %d", shown(address), response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(body) > maxDownload {
		return nil, fmt.Errorf("%s is larger than %d MiB", shown(address), maxDownload>>20)
	}
	return body, err
}

// authorize gives the token to a request for the user's own Forge, and takes it from any other.
func (c *Cache) authorize(request *http.Request) {
	token := strings.TrimSpace(c.Token)
	if token == "" {
		return
	}
	request.Header.Del("Authorization")
	forge, err := url.Parse(forgeURL(c.Forge))
	if err != nil || forge.Scheme != request.URL.Scheme || forge.Host != request.URL.Host {
		return
	}
	if !strings.Contains(token, " ") { // r10k.yaml has it with its scheme, or without
		token = "Bearer " + token
	}
	request.Header.Set("Authorization", token)
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	switch {
	case len(before) >= 10:
		return errors.New("too many redirects")
	case before[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("it redirects from https to another scheme")
	}
	return nil
}
