package serve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
)

// A refusal is any answer but the one that was asked for.
type refusal struct {
	code    int
	kind    string // as Puppet's issue_kind
	message string // for the client
	// logged takes the message's place in the log, if that may quote the node's data.
	logged string
	// passable says that the upstream server, if there is one, should be asked instead.
	passable bool
}

func (r *refusal) Error() string { return r.message }

var errTooLarge = &refusal{code: http.StatusRequestEntityTooLarge, kind: "RUNTIME_ERROR", message: fmt.Sprintf("the body is larger than %d MiB", maxBody>>20)}

func badRequest(format string, args ...any) error {
	return &refusal{code: http.StatusBadRequest, kind: "RUNTIME_ERROR", message: fmt.Sprintf(format, args...)}
}

// badBody keeps a parser's complaint, which may quote the body, out of the log.
func badBody(what string, cause error) error {
	return &refusal{code: http.StatusBadRequest, kind: "RUNTIME_ERROR", message: fmt.Sprintf("cannot read %s: %v", what, cause), logged: "cannot read " + what}
}

func forbidden(format string, args ...any) error {
	return &refusal{code: http.StatusForbidden, kind: "FAILED_AUTHORIZATION", message: fmt.Sprintf(format, args...)}
}

// notFound has a meaning to agents: they try a file's next source, or leave an environment.
func notFound(format string, args ...any) error {
	return &refusal{code: http.StatusNotFound, kind: "RESOURCE_NOT_FOUND", message: fmt.Sprintf(format, args...)}
}

// busy has the agent ask again.
func busy(format string, args ...any) error {
	return &refusal{code: http.StatusServiceUnavailable, kind: "RUNTIME_ERROR", message: fmt.Sprintf(format, args...)}
}

// elsewhere is for what only a Puppet Server can answer. Without one it is no 404, which an agent would take for an answer.
func elsewhere(format string, args ...any) error {
	return &refusal{code: http.StatusNotImplemented, kind: "HANDLER_NOT_FOUND", message: fmt.Sprintf(format, args...), passable: true}
}

// nodeFailure tells the node all, as Puppet does, and the log only the kind and the place.
// Puppet would refuse bad code and bad input too, and may well compile the rest.
func nodeFailure(failure *diag.Error) error {
	message := failure.Error()
	for _, note := range failure.Notes {
		message += "; " + note.Message
	}
	return &refusal{
		code: http.StatusInternalServerError, kind: "RUNTIME_ERROR", message: message,
		logged:   strings.Join(strings.Fields(fmt.Sprint(failure.Kind, " ", failure.Code, " ", failure.Pos, " ", failure.Feature)), " "),
		passable: failure.Kind != diag.Compile && failure.Kind != diag.Input,
	}
}

// fail answers with an error.
func (c *call) fail(route string, err error) {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		r = &refusal{code: http.StatusInternalServerError, kind: "RUNTIME_ERROR", message: err.Error()}
	}
	if r == errTooLarge {
		c.response.Header().Set("Connection", "close")
	} else {
		// An agent sends all of its body before it reads, and would see only a broken connection.
		_, _ = io.Copy(io.Discard, c.request.Body)
	}
	level, code, message := slog.LevelWarn, r.code, r.message
	switch target := c.request.URL.RequestURI(); {
	case r.passable && c.config.Upstream != "" && strings.HasPrefix(target, "/"):
		if err := c.upstream.unreadable(c.request); err != nil {
			c.fail(route, &refusal{code: http.StatusBadGateway, kind: "RUNTIME_ERROR", message: err.Error()})
			return
		}
		c.response.Header().Set("Location", c.config.Upstream+target)
		level, code, message = slog.LevelDebug, http.StatusTemporaryRedirect, "ask the upstream server"
		if r.logged != "" {
			level = slog.LevelInfo // a node that failed here
		}
	case r.passable:
		message += "; there is no --upstream to ask instead"
	case code == http.StatusServiceUnavailable:
		// Agents that came together come back apart.
		c.response.Header().Set("Retry-After", strconv.Itoa(5+rand.IntN(56)))
	case code == http.StatusNotFound:
		level = slog.LevelDebug
	}
	c.config.Log.Log(c.ctx, level, http.StatusText(code), "route", route, "client", c.client, "reason", cmp.Or(r.logged, r.message))
	body, _ := json.Marshal(map[string]string{"message": message, "issue_kind": r.kind}) // strings always encode
	_ = c.send(code, plainJSON, body)
}
