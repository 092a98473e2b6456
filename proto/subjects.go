package proto

import (
	"strconv"
	"strings"
)

// The names of what a pool keeps in JetStream. Each lane has a consumer of the lane's name.
const (
	JobStream  = "JOBS"
	CodeBucket = "code"
)

// RollCallSubject is where workers are asked for their status.
const RollCallSubject = "troupe.rollcall"

// JobSubject is where a batch's jobs wait. Either argument may be the wildcard "*".
func JobSubject(lane Lane, batch string) string { return "troupe.job." + string(lane) + "." + batch }

// ResultSubject is where a batch's dispatcher takes results.
func ResultSubject(batch string) string { return "troupe.result." + batch }

// QuestionSubject is where a batch's dispatcher answers questions.
func QuestionSubject(batch string) string { return "troupe.ask." + batch }

// RepairSubject is where the dispatchers that have a snapshot supply its lost packs.
func RepairSubject(snapshot string) string { return "troupe.code." + snapshot }

// MessageID names an attempt at a job. It travels outside the frame, so that a worker can hand
// back a job that it cannot read.
func MessageID(batch string, id uint64, attempt int) string {
	return batch + "." + strconv.FormatUint(id, 10) + "." + strconv.Itoa(attempt)
}

// ParseMessageID is the reverse of MessageID.
func ParseMessageID(text string) (batch string, id uint64, attempt int, ok bool) {
	batch, rest, _ := strings.Cut(text, ".")
	idText, attemptText, _ := strings.Cut(rest, ".")
	id, idErr := strconv.ParseUint(idText, 10, 64)
	attempt, attemptErr := strconv.Atoi(attemptText)
	return batch, id, attempt, idErr == nil && attemptErr == nil && IsToken(batch)
}

// IsToken reports whether text may name a batch or a snapshot in a subject.
func IsToken(text string) bool {
	return text != "" && len(text) <= 64 && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}
