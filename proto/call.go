package proto

import "encoding/binary"

// A Part is one NATS message of a call, which carries a request and a reply of any size.
type Part struct {
	Kind PartKind
	// Call is chosen at random by the caller.
	Call uint64
	// Offset is where Data lies in the whole request or reply, and Size is the whole's length.
	Offset, Size uint32
	Data         []byte
}

// A PartKind classifies a Part.
type PartKind byte

const (
	// PartRequest carries a piece of the request.
	PartRequest PartKind = 'Q'
	// PartContinue asks for the request from Offset on.
	PartContinue PartKind = 'C'
	// PartReply carries a piece of the reply.
	PartReply PartKind = 'R'
	// PartFetch asks for the reply from Offset on.
	PartFetch PartKind = 'F'
)

const partHeaderSize = 17

// Bytes encodes the part.
func (p Part) Bytes() []byte {
	encoded := append(make([]byte, 0, partHeaderSize+len(p.Data)), byte(p.Kind))
	encoded = binary.BigEndian.AppendUint64(encoded, p.Call)
	encoded = binary.BigEndian.AppendUint32(encoded, p.Offset)
	encoded = binary.BigEndian.AppendUint32(encoded, p.Size)
	return append(encoded, p.Data...)
}

// ParsePart decodes a part. Its Data is a piece of encoded.
func ParsePart(encoded []byte) (Part, error) {
	if len(encoded) < partHeaderSize {
		return Part{}, ErrDamaged
	}
	part := Part{
		Kind:   PartKind(encoded[0]),
		Call:   binary.BigEndian.Uint64(encoded[1:]),
		Offset: binary.BigEndian.Uint32(encoded[9:]),
		Size:   binary.BigEndian.Uint32(encoded[13:]),
		Data:   encoded[partHeaderSize:],
	}
	if part.Size > MaxMessage || uint64(part.Offset)+uint64(len(part.Data)) > uint64(part.Size) {
		return Part{}, ErrDamaged
	}
	return part, nil
}

// A Receipt answers a Result.
type Receipt struct {
	// Damaged asks for the result again.
	Damaged bool `msgpack:"damaged,omitempty"`
}

// A Question is what a worker asks of a job's dispatcher.
type Question struct {
	// Job, if not 0, asks for the frame of that detached job.
	Job  uint64 `msgpack:"job,omitempty"`
	Body []byte `msgpack:"body,omitempty"`
}

// An Answer replies to a Question.
type Answer struct {
	Body  []byte `msgpack:"body,omitempty"`
	Error string `msgpack:"error,omitempty"`
}
