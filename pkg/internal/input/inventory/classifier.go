package inventory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os/exec"
	"strings"
	"time"
	"unicode/utf8"

	"troupe/pkg/internal/awake"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/process"
)

// Classifier runs an external node classifier.
type Classifier struct {
	// Dir is the folder that it runs in, if not the current one.
	Dir string

	command  []string
	timeout  time.Duration
	parallel int
}

// NewClassifier prepares a command, which is split at spaces as Puppet splits it.
// Each run gets the node's name as its last argument, and ends at the timeout.
func NewClassifier(command string, timeout time.Duration, parallel int) (*Classifier, error) {
	words := strings.Fields(command)
	if len(words) == 0 {
		return nil, errors.New("the classifier's command is empty")
	}
	if _, err := exec.LookPath(command); err == nil {
		words = []string{command} // a path with spaces in it
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, fmt.Errorf("cannot run the classifier: %w", err)
	}
	return &Classifier{command: words, timeout: timeout, parallel: max(1, parallel)}, nil
}

// Classify sets the node's Classification, or its Err.
func (c *Classifier) Classify(ctx context.Context, node *Node) {
	if node.Err != nil {
		return
	}
	ctx, cancel := awake.WithTimeout(ctx, c.timeout)
	defer cancel()
	output, complaint := process.Buffer{Limit: MaxFacts}, process.Tail{}
	command := process.Command(ctx, c.command[0], append(c.command[1:len(c.command):len(c.command)], node.Cert())...)
	command.Dir, command.Stdout, command.Stderr = c.Dir, &output, &complaint
	switch err := command.Run(); {
	case output.Overflowed():
		node.Err = diag.Errorf(diag.Input, "the classifier printed more than %d MiB", MaxFacts>>20)
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		node.Err = diag.Errorf(diag.Input, "the classifier gave no answer within %v", c.timeout).Coded(diag.ClassifierOutOfTime, "")
	case err != nil:
		node.Err = diag.Errorf(diag.Input, "the classifier failed: %v", err)
	case len(bytes.TrimSpace(output.Bytes())) == 0:
		node.Err = diag.Errorf(diag.Input, "the classifier does not know the node: it printed nothing")
	case !utf8.Valid(output.Bytes()):
		node.Err = diag.Errorf(diag.Input, "the classifier's answer is not valid UTF-8")
	default:
		node.Classification = output.Bytes() // Puppet obeys no byte-order mark here
	}
	if said := complaint.String(); node.Err != nil && said != "" {
		node.Err = node.Err.WithNote(diag.Pos{}, "it said: %s", said)
	}
}

// Over returns the source's nodes, classified in parallel and in their order.
func (c *Classifier) Over(source Source) Source { return classified{source, c.parallel, c.Classify} }

// Between is Over for a diff whose sides each have a classifier. It calls broken
// for a node that only the new one fails on.
func Between(from, to *Classifier, source Source, broken func(name string)) Source {
	return classified{source, to.parallel, func(ctx context.Context, node *Node) {
		before := *node
		from.Classify(ctx, &before)
		to.Classify(ctx, node)
		if node.Err != nil && before.Err == nil {
			broken(node.Name)
		}
		node.Before = &Before{Classification: before.Classification, Err: before.Err}
	}}
}

type classified struct {
	Source
	parallel int
	classify func(context.Context, *Node)
}

func (s classified) Nodes(ctx context.Context) iter.Seq2[*Node, error] {
	type pending struct {
		node *Node
		err  error
		done chan struct{}
	}
	return func(yield func(*Node, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		// The queue is longer than the number that run, so that one slow answer does not idle the rest.
		queue, running := make(chan pending, 16*s.parallel), make(chan struct{}, s.parallel)
		go func() {
			defer close(queue)
			for node, err := range s.Source.Nodes(ctx) {
				next := pending{node, err, make(chan struct{})}
				queue <- next
				if err != nil {
					close(next.done)
					return
				}
				running <- struct{}{}
				go func() {
					s.classify(ctx, node)
					<-running
					close(next.done)
				}()
			}
		}()
		defer func() {
			cancel()
			for next := range queue {
				<-next.done
			}
		}()
		for next := range queue {
			<-next.done
			if ctx.Err() != nil {
				next = pending{err: context.Cause(ctx)}
			}
			if !yield(next.node, next.err) || next.err != nil {
				return
			}
		}
	}
}
