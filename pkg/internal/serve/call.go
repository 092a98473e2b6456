package serve

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	plainText = "text/plain; charset=utf-8"
	plainJSON = "application/json"
)

// call is one request, and its answer.
type call struct {
	*Server
	response http.ResponseWriter
	request  *http.Request
	ctx      context.Context
	query    url.Values
	key      string // what follows the route in the path

	certificate *x509.Certificate // verified, or nil on a route for anyone
	client      string            // its common name
	code        int               // of the answer, once that has begun
}

var environmentName = regexp.MustCompile(`\A\w+\z`)

func checkEnvironment(name string) error {
	if !environmentName.MatchString(name) {
		return badRequest("the request needs an environment whose name is only letters, digits and _, not %q", name)
	}
	return nil
}

// format returns the first of the client's formats that is on offer.
func (c *call) format(offered ...string) (string, error) {
	accepted := strings.Join(c.request.Header.Values("Accept"), ",")
	if accepted == "" {
		return "", badRequest("the request has no Accept header")
	}
	for item := range strings.SplitSeq(accepted, ",") {
		if kind, _, _ := mime.ParseMediaType(item); slices.Contains(offered, kind) {
			return kind, nil
		} else if kind == "*/*" {
			return offered[0], nil
		}
	}
	return "", &refusal{code: http.StatusNotAcceptable, kind: "UNSUPPORTED_FORMAT", message: "the answer can only be one of " + strings.Join(offered, ", ")}
}

// jsonFormat is format for plain data. PSON is JSON as long as its text is UTF-8.
func (c *call) jsonFormat() (string, error) { return c.format(plainJSON, "text/pson") }

// body reads the whole of a request that has been admitted.
func (c *call) body() ([]byte, error) {
	if c.request.Header.Get("Content-Encoding") != "" {
		return nil, elsewhere("this server reads no compressed body")
	}
	body := bytes.NewBuffer(make([]byte, 0, max(0, c.request.ContentLength)+bytes.MinRead))
	_, err := body.ReadFrom(c.request.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	} else if err != nil {
		return nil, badRequest("the body broke off, or took more than %v", bodyTime)
	}
	return body.Bytes(), nil
}

func (c *call) sendJSON(format string, data any) error {
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, format, text)
}

func (c *call) send(code int, format string, body []byte) error {
	const worthPacking = 4 << 10
	if len(body) >= worthPacking && c.takesGzip() {
		body = compress(body)
		c.response.Header().Set("Content-Encoding", "gzip")
	}
	c.stream(code, format, bytes.NewReader(body), int64(len(body)))
	return nil
}

func (c *call) takesGzip() bool {
	for item := range strings.SplitSeq(c.request.Header.Get("Accept-Encoding"), ",") {
		if name, parameters, _ := mime.ParseMediaType(item); name == "gzip" {
			weight, err := strconv.ParseFloat(parameters["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}

// stream sends an answer. One that breaks off is shorter than its stated length, which the client sees.
func (c *call) stream(code int, format string, body io.Reader, size int64) {
	header, control := c.response.Header(), http.NewResponseController(c.response)
	header.Set("Content-Type", format)
	header.Set("Content-Length", strconv.FormatInt(size, 10))
	header.Set("X-Content-Type-Options", "nosniff")
	c.code = code
	c.response.WriteHeader(code)
	for err := error(nil); err == nil; {
		if err = control.SetWriteDeadline(time.Now().Add(pieceTime)); err == nil {
			_, err = io.CopyN(c.response, body, piece)
		}
	}
}

var compressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return writer
}}

func compress(text []byte) []byte {
	packed, writer := bytes.NewBuffer(make([]byte, 0, len(text)/6)), compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(packed)
	_, _ = writer.Write(text) // a buffer takes all
	_ = writer.Close()
	return packed.Bytes()
}
