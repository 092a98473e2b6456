package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/klauspost/compress/gzip"

	"troupe/pkg/internal/serve/fileserver"
)

// generation returns the code of the environment that the query names. The caller must release it.
func (c *call) generation() (*generation, error) {
	name := c.query.Get("environment")
	if err := checkEnvironment(name); err != nil {
		return nil, err
	}
	g, err := c.environments.acquire(c.ctx, name)
	if errors.Is(err, errNoEnvironment) {
		return nil, notFound("there is no environment %s", name)
	}
	return g, err
}

// withFiles lets answer use the environment's mounts, and gives its errors their statuses.
func (c *call) withFiles(answer func(*generation) error) error {
	g, err := c.generation()
	if err != nil {
		return err
	}
	defer g.release()
	if g.filesErr != nil {
		return errors.New(g.filesErr.Error()) // never a 404, whatever its cause
	}
	switch err := answer(g); {
	case errors.Is(err, fs.ErrNotExist):
		return notFound("there is no file %s", c.key)
	case errors.Is(err, fileserver.ErrInvalid):
		return badRequest("%v", err)
	case errors.Is(err, fileserver.ErrLeaves):
		return forbidden("%v", err)
	default:
		return err
	}
}

func (c *call) fileMetadata() error {
	format, err := c.jsonFormat()
	if err != nil {
		return err
	}
	return c.withFiles(func(g *generation) error {
		metadata, err := g.files.Metadata(c.key, c.query)
		if err != nil {
			return err
		}
		return c.sendJSON(format, &metadata)
	})
}

func (c *call) fileContent() error {
	return c.withFiles(func(g *generation) error {
		content, err := g.files.Content(c.key)
		if err != nil {
			return err
		}
		bytes := content.Reader()
		c.stream(http.StatusOK, "application/octet-stream", bytes, bytes.Size())
		return nil
	})
}

// fileListing keeps its answers, since every agent asks for the same plugins on every run.
func (c *call) fileListing() error {
	format, err := c.jsonFormat()
	if err != nil {
		return err
	}
	return c.withFiles(func(g *generation) error {
		question := c.request.URL.RequestURI()
		packed, known := g.listings.Get(question)
		if !known {
			listing, err := g.files.Listing(c.ctx, c.key, c.query)
			if err != nil {
				return err
			}
			text, err := json.Marshal(listing)
			if err != nil {
				return err
			}
			packed = bytes.Clone(compress(text))
			g.listings.Add(question, packed)
		}
		return c.sendPacked(format, packed)
	})
}

func (c *call) sendPacked(format string, packed []byte) error {
	if c.takesGzip() {
		c.response.Header().Set("Content-Encoding", "gzip")
		c.stream(http.StatusOK, format, bytes.NewReader(packed), int64(len(packed)))
		return nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, format, text)
}
