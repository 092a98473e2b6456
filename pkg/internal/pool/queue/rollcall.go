package queue

import (
	"github.com/nats-io/nats.go"

	"troupe/proto"
)

// AnswerRollCalls replies to every roll call with the worker's status, until the connection ends.
func (c *Conn) AnswerRollCalls(status func() *proto.WorkerStatus) error {
	_, err := c.nc.Subscribe(proto.RollCallSubject, func(call *nats.Msg) {
		if frame, err := proto.Marshal(status()); err == nil {
			// Roll calls are repeated.
			_ = call.Respond(frame)
		}
	})
	return err
}

// RollCaller returns a function that calls the roll. Each worker's answer goes to heard.
func (c *Conn) RollCaller(heard func(*proto.WorkerStatus)) (call func(), err error) {
	inbox := c.nc.NewInbox()
	_, err = c.nc.Subscribe(inbox, func(answer *nats.Msg) {
		var status proto.WorkerStatus
		if proto.Unmarshal(answer.Data, &status) == nil {
			heard(&status)
		}
	})
	return func() { _ = c.nc.PublishRequest(proto.RollCallSubject, inbox, nil) }, err
}
