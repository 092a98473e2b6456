package faults

import (
	"bytes"
	"net"
	"regexp"
	"slices"
	"sync"
	"testing"
)

// A link is a stretch of network that can fall silent, as in a partition, or change a byte.
type link struct {
	address string

	mu      sync.Mutex
	changed *sync.Cond
	cut     bool
	// only, if set, limits the cut to the connections of the NATS server of that name.
	only string
	// garble holds texts whose next passing is damaged, in whatever order they come.
	garble []string
}

func newLink(t testing.TB, target string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &link{address: listener.Addr().String()}
	l.changed = sync.NewCond(&l.mu)
	t.Cleanup(func() {
		listener.Close()
		l.setCut(false)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			parties := map[string]bool{"": true}
			go l.carry(near, far, parties)
			go l.carry(far, near, parties)
		}
	}()
	return l
}

func (l *link) carry(from, to net.Conn, parties map[string]bool) {
	defer to.Close()
	// A text may come in two reads, so the end of the earlier ones stays in front.
	const longestText = 64
	for buffer := make([]byte, 64<<10); ; {
		read, err := from.Read(buffer[longestText:])
		fresh := buffer[longestText:][:read]
		l.pass(fresh, parties)
		l.damage(buffer[:longestText+read], longestText)
		if _, writeErr := to.Write(fresh); err != nil || writeErr != nil {
			return
		}
		copy(buffer, buffer[read:][:longestText])
	}
}

var greeting = regexp.MustCompile(`INFO \{[^\n]*?"server_name":"(\w+)"`)

func (l *link) pass(data []byte, parties map[string]bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(parties) < 3 && len(data) < 8<<10 {
		if name := greeting.FindSubmatch(data); name != nil {
			parties[string(name[1])] = true
		}
	}
	for l.cut && parties[l.only] {
		l.changed.Wait()
	}
}

// damage changes the last byte of each text that ends after the bytes which are sent already.
func (l *link) damage(data []byte, sent int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.garble = slices.DeleteFunc(l.garble, func(text string) bool {
		tail := data[sent-len(text)+1:]
		at := bytes.Index(tail, []byte(text))
		if at >= 0 {
			tail[at+len(text)-1] ^= 1
		}
		return at >= 0
	})
}

func (l *link) setCut(cut bool) { l.setCutFor("", cut) }

func (l *link) setCutFor(server string, cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.only, l.cut = server, cut
	l.changed.Broadcast()
}

// setGarble returns what was still to be damaged.
func (l *link) setGarble(texts ...string) (left []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	left, l.garble = l.garble, texts
	return left
}
