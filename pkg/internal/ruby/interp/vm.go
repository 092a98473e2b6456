package interp

import (
	"context"
	"fmt"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// Config is what the embedder gives a VM.
type Config struct {
	// Budget bounds the VM's work. If it is nil, the VM gets one with no deadline.
	Budget *budget.Budget
	// Embedder is for native methods. A library that needs the outside world
	// declares an interface, and declines if Embedder does not implement it.
	Embedder any
	// Loader finds files for require, require_relative and load. It may be nil.
	Loader Loader
	// OnlyLoads says that the VM runs only what real Ruby runs once in a process, to learn what it declares.
	// Variables then carry nothing over from an earlier run, and the machine is the embedder's to imagine.
	OnlyLoads bool
}

// VM is the state of one run of Ruby code. It is not safe for concurrent use.
type VM struct {
	Config
	isolation
	carry
	quotation
	seal
	stack

	frame       *frame
	spareFrames *frame
	jumpValue   Value      // what the jump in progress carries
	handling    *Exception // $!
	visits      []visit
	catchTags   []Value

	main       *Object
	overlay    map[*Class]*members
	globals    variables
	observed   map[lastingVariable]bool
	renewed    map[lastingVariable]bool // a template set it before any read, so no earlier run shows in it
	required   map[string]bool
	loadPath   *Array
	objectIDs  map[Value]Int
	states     map[any]any
	lastMissed missingKind
	loading    int               // how many files are running their top level
	prepended  map[*Class]*Class // see Prependable
	mixedInto  map[*Class][]host // where a module stands beside native methods
	singletons map[Value]*Class  // of strings, arrays and hashes

	otherEncoding string // see inEncoding

	lentRegexp *Object // see compiler.operand

	hidesConstants bool // private_constant was called
	shadows        bool // code has defined a constant with the name of one of Object's native ones
}

// New returns a VM that has run nothing.
func New(config Config) *VM {
	if config.Budget == nil {
		config.Budget = budget.New(context.Background())
	}
	return &VM{Config: config}
}

// State returns this VM's one value of type T, which starts as the zero value.
// A library keeps in it what Ruby keeps in globals.
func State[T any](vm *VM) *T {
	vm.Entangle()
	key := (*T)(nil)
	state, ok := vm.states[key].(*T)
	if !ok {
		if vm.states == nil {
			vm.states = map[any]any{}
		}
		state = new(T)
		vm.states[key] = state
	}
	return state
}

// Main returns the self of a file's top level.
func (vm *VM) Main() *Object {
	if vm.main == nil {
		vm.main = vm.NewObject(mainClass, nil)
	}
	return vm.main
}

// Pos returns the place in Ruby code that is running, if any is.
func (vm *VM) Pos() diag.Pos {
	if vm.frame == nil {
		return diag.Pos{}
	}
	return vm.frame.pos()
}

// Decline unwinds because a feature is not implemented: Decline("String#%s", name).
func (vm *VM) Decline(format string, args ...any) { panic(vm.Declined(format, args...)) }

// Declined returns what Decline panics with, for the end of a function with results.
func (vm *VM) Declined(format string, args ...any) *diag.Error {
	feature := fmt.Sprintf(format, args...)
	return &diag.Error{
		Kind: diag.Declined, Pos: vm.Pos(), Feature: "Ruby: " + feature,
		Message: "troupe's Ruby does not implement " + feature,
	}
}

// NewInstance is Ruby's class.new(args).
func (vm *VM) NewInstance(class *Class, args ...Value) Value { return vm.Send(class, "new", args...) }
