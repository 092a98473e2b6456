package proto

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
	"github.com/vmihailenco/msgpack/v5"
)

// MaxMessage is the most bytes that a message may have before compression.
const MaxMessage = 1 << 30

const (
	magic      = 'T'
	headerSize = 7 // magic, version, coding, checksum

	plain      = 0
	compressed = 1

	// Compressing less than this saves nothing on the wire.
	compressFrom = 2 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrDamaged is the error for bytes that are not the message that was sent.
var ErrDamaged = errors.New("the message is damaged")

// A VersionError is the error for a sound message of another version of the protocol.
type VersionError struct{ Version int }

func (e *VersionError) Error() string {
	return fmt.Sprintf("the message is of protocol %d, and this program speaks protocol %d", e.Version, Version)
}

// Marshal frames a message.
func Marshal(message any) ([]byte, error) {
	var buffer bytes.Buffer
	if bulky, ok := message.(interface{ bulk() int }); ok {
		buffer.Grow(bulky.bulk() + 512)
	}
	buffer.Write([]byte{magic, Version, plain, 0, 0, 0, 0})
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(&buffer)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(message); err != nil {
		return nil, err
	}
	frame := buffer.Bytes()
	switch body := frame[headerSize:]; {
	case len(body) > MaxMessage:
		return nil, fmt.Errorf("a message of %d bytes is beyond the limit of %d", len(body), MaxMessage)
	case len(body) >= compressFrom:
		frame = make([]byte, headerSize+s2.MaxEncodedLen(len(body)))
		copy(frame, []byte{magic, Version, compressed})
		frame = frame[:headerSize+len(s2.Encode(frame[headerSize:], body))]
	}
	binary.BigEndian.PutUint32(frame[3:], checksum(frame))
	return frame, nil
}

// Unmarshal reads a frame into message. The error is ErrDamaged or a *VersionError.
func Unmarshal(frame []byte, message any) error {
	if len(frame) < headerSize || frame[0] != magic || binary.BigEndian.Uint32(frame[3:]) != checksum(frame) {
		return ErrDamaged
	}
	if frame[1] == Version {
		return decode(frame, message)
	}
	// A status and a job handed back are how programs of different versions learn of each other.
	switch message := message.(type) {
	case *WorkerStatus:
		return decode(frame, message)
	case *Result:
		if decode(frame, message) == nil && message.Returned != nil {
			return nil
		}
	}
	return &VersionError{Version: int(frame[1])}
}

func decode(frame []byte, message any) error {
	body := frame[headerSize:]
	switch frame[2] {
	case plain:
	case compressed:
		size, err := s2.DecodedLen(body)
		if err != nil || size > MaxMessage {
			return ErrDamaged
		}
		if body, err = s2.Decode(nil, body); err != nil {
			return ErrDamaged
		}
	default:
		return ErrDamaged
	}
	if !wellFormed(body) || msgpack.Unmarshal(body, message) != nil {
		return ErrDamaged
	}
	return nil
}

func checksum(frame []byte) uint32 {
	return crc32.Update(crc32.Checksum(frame[:3], castagnoli), castagnoli, frame[headerSize:])
}

func (j *Job) bulk() int { return len(j.Spec) + len(j.Input) + len(j.Previous) }

func (r *Result) bulk() int {
	size := len(r.Outcome) + len(r.Spans)
	for _, file := range r.Files {
		size += len(file.Name) + len(file.Data) + 32
	}
	return size
}
