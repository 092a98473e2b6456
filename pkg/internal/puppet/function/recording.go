package function

// Recording is the evaluator's record of the statements that it is running, which a later compile
// may repeat without them. It hears by itself all that a function asks of its Compile and Scope.
// Ruby has state of its own, so a call into it ends the record unless Served vouches for the call.
type Recording interface {
	// Served says that the call ran no Ruby, and would do the same wherever the premises hold.
	Served(premises []Premise)
	// Refuse says that the call runs Ruby.
	Refuse()
	// Postpone follows Refuse if the same call may be served next time, so that a longer record can be had.
	Postpone()
}

// Premise is a comparable statement about the Ruby side of a compile.
type Premise interface {
	// Holds may do only what the call itself would, and nothing that shows before Ruby runs again.
	Holds(c Compile) bool
}

// Transparent marks a function that learns and does nothing but through its Call.
type Transparent interface{ Transparent() }
