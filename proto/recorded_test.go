package proto

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "write the recorded messages that do not exist yet")

// samples are the messages in testdata. A recording is never changed: programs that sent those
// bytes are still running somewhere. A new field gets a new sample.
var samples = map[string]any{
	"job": &Job{
		Batch: "B1", ID: 7, Attempt: 2, Node: "web01.example.com", Lane: Fallback, Features: []string{"compile", "diff"},
		Snapshots: []string{strings.Repeat("ab", 32)}, Traceparent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
		Spec: []byte{1}, Input: []byte{2, 3}, Previous: []byte{4},
	},
	"job-detached": &Job{Batch: "B1", ID: 70_000, Attempt: 1, Node: "db", Lane: Native, Detached: true},
	"result": &Result{
		ID: 7, Attempt: 2, Deliveries: 1, Worker: "w", Reroute: true, Outcome: []byte{5},
		Files: []File{{Name: "web01.msgpack", Data: []byte{0x80}}}, Spans: []byte{0x0a, 0}, DroppedSpans: 3,
		Started: 1_700_000_000_000_000_000, Finished: 1_700_000_000_005_000_000,
	},
	"result-compressed": &Result{ID: 1, Attempt: 1, Deliveries: 1, Worker: "w", Outcome: bytes.Repeat([]byte("File[/etc/motd]"), 1000)},
	"result-returned":   &Result{ID: 1, Attempt: 1, Deliveries: 1, Worker: "w", Returned: &Return{Reason: Unfit, Message: "lacks diff"}},
	"result-failed":     &Result{ID: 1, Attempt: 1, Deliveries: 2, Worker: "w", Failure: &Failure{Kind: Crash, Message: "killed"}},
	"receipt":           &Receipt{Damaged: true},
	"question":          &Question{Job: 7, Body: []byte("nodes {}")},
	"answer":            &Answer{Body: []byte("[]"), Error: "no"},
	"status": &WorkerStatus{
		Name: "w", Instance: 1_700_000_000_000_000_000, Product: "1.0.0", Protocol: 1, Features: []string{"compile"},
		Slots: map[Lane]int{Native: 4}, Busy: 3, Draining: true, Jobs: 1000, Rate: 12.5, UptimeSeconds: 80,
		Caches: []CacheStats{{Name: "packs", Hits: 9, Misses: 1, Bytes: 4096}},
	},
	"manifest": &Manifest{Mounts: []string{"/code"}, Indexes: []string{strings.Repeat("cd", 32)}},
	"index": &Index{Packs: []string{strings.Repeat("ef", 32)}, Entries: []Entry{
		{Path: "/code", Kind: FolderEntry},
		{Path: "/code/run", Kind: FileEntry, Executable: true, Digest: bytes.Repeat([]byte{9}, 32), Pieces: []Piece{{Pack: 0, Offset: 10, Length: 300}}},
		{Path: "/code/self", Kind: LinkEntry, Target: "/code"},
		{Path: "/code/vendor", Kind: FolderEntry, Withheld: Ignored},
	}},
}

func emptyLike(sample any) any { return reflect.New(reflect.TypeOf(sample).Elem()).Interface() }

func recorded(t testing.TB, name string) []byte {
	t.Helper()
	file := filepath.Join("testdata", "v1", name+".bin")
	frame, err := os.ReadFile(file)
	if *record && errors.Is(err, os.ErrNotExist) {
		if frame, err = Marshal(samples[name]); err == nil {
			err = os.WriteFile(file, frame, 0o644)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

func TestRecordedMessages(t *testing.T) {
	for name, sample := range samples {
		frame := recorded(t, name)
		read := emptyLike(sample)
		if err := Unmarshal(frame, read); err != nil || !reflect.DeepEqual(read, sample) {
			t.Errorf("%s reads as %+v, %v", name, read, err)
		}
		// A compressor may improve, so those bytes are promised only to be readable.
		if written, err := Marshal(sample); err != nil || frame[2] == plain && !bytes.Equal(written, frame) {
			t.Errorf("%s is written as %x, %v; it was recorded as %x", name, written, err, frame)
		}
	}
}

func TestRecordedPart(t *testing.T) {
	part := Part{Kind: PartRequest, Call: 0x0102030405060708, Offset: 1, Size: 3, Data: []byte("ab")}
	const want = "Q\x01\x02\x03\x04\x05\x06\x07\x08\x00\x00\x00\x01\x00\x00\x00\x03ab"
	if read, err := ParsePart([]byte(want)); string(part.Bytes()) != want || err != nil || !reflect.DeepEqual(read, part) {
		t.Errorf("written as %q, read as %+v, %v", part.Bytes(), read, err)
	}
	for _, bad := range []string{want[:16], want + "c"} {
		if _, err := ParsePart([]byte(bad)); err != ErrDamaged {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, sample := range samples {
		frame := recorded(t, name)
		for at := range frame {
			flipped := bytes.Clone(frame)
			flipped[at] ^= 1 << random.IntN(8)
			for _, bad := range [][]byte{flipped, frame[:at]} {
				if err := Unmarshal(bad, emptyLike(sample)); err != ErrDamaged {
					t.Fatalf("%s, damaged at byte %d, gives %v", name, at, err)
				}
			}
		}
	}
}

func sealed(version, coding byte, body []byte) []byte {
	frame := append([]byte{magic, version, coding, 0, 0, 0, 0}, body...)
	binary.BigEndian.PutUint32(frame[3:], checksum(frame))
	return frame
}

func TestOtherVersions(t *testing.T) {
	for name, readable := range map[string]bool{"job": false, "result": false, "result-returned": true, "status": true} {
		err := Unmarshal(sealed(Version+1, plain, recorded(t, name)[headerSize:]), emptyLike(samples[name]))
		if version, other := errors.AsType[*VersionError](err); readable && err != nil || !readable && (!other || version.Version != Version+1) {
			t.Errorf("%s of the next version gives %v", name, err)
		}
	}
}

func TestUnknownFieldsAreSkipped(t *testing.T) {
	frame, err := Marshal(map[string]any{"later": []any{map[string]any{"a": 1.5}, nil, -200, true}, "node": "web"})
	var job Job
	if err := errors.Join(err, Unmarshal(frame, &job)); err != nil || job.Node != "web" {
		t.Errorf("got %+v, %v", job, err)
	}
}

func TestClaimedLengthsAreNotBelieved(t *testing.T) {
	for _, body := range []string{"\x81\xa5files\xdd\xff\xff\xff\xff", "\x81\xa1x" + strings.Repeat("\x91", 1000) + "\x00"} {
		if err := Unmarshal(sealed(Version, plain, []byte(body)), new(Result)); err != ErrDamaged {
			t.Errorf("%.20q gives %v", body, err)
		}
	}
}

func TestMessageID(t *testing.T) {
	if batch, id, attempt, ok := ParseMessageID(MessageID("B1", 7, 2)); batch != "B1" || id != 7 || attempt != 2 || !ok {
		t.Errorf("got %s %d %d %v", batch, id, attempt, ok)
	}
	for _, bad := range []string{"", "B1", "B1.7", ".7.2", "*.7.2", "a b.7.2", "B1.7.2.1"} {
		if _, _, _, ok := ParseMessageID(bad); ok {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for name := range samples {
		if frame := recorded(f, name); frame[2] == plain {
			f.Add(frame[headerSize:])
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, sample := range samples {
			read := emptyLike(sample)
			if Unmarshal(sealed(Version, plain, body), read) != nil {
				continue
			}
			if again, err := Marshal(read); err != nil || Unmarshal(again, emptyLike(sample)) != nil {
				t.Errorf("%+v was read, and does not survive being written", read)
			}
		}
	})
}
