package core

import (
	"math/big"
	"slices"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/mtrand"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// world is what VM.Embedder implements to allow random numbers that have no seed.
type world interface {
	Files() *source.Reader
	Host() host.Host
}

var randomClass = interp.DefineClass(interp.ObjectClass, "Random", interp.ObjectClass)

// A generator is the state of a Random. It draws a seed only when it needs one.
type generator struct {
	seed  Value
	state *mtrand.Random
}

func (g *generator) Copy() any {
	copied := *g
	if g.state != nil {
		copied.state = new(*g.state)
	}
	return &copied
}

func (g *generator) started(vm *VM) *mtrand.Random {
	if g.seed == nil {
		g.seed = newSeed(vm)
	}
	if g.state == nil {
		g.state = mtrand.New(toBig(g.seed))
	}
	return g.state
}

func newSeed(vm *VM) Value {
	outside, granted := vm.Embedder.(world)
	if !granted {
		vm.Decline("random numbers without a seed")
	}
	var bytes [16]byte
	outside.Files().Volatile()
	outside.Host().Random(bytes[:])
	return interp.NewInteger(new(big.Int).SetBytes(bytes[:]))
}

// generatorOf returns the state of a Random, or else the VM's own.
func generatorOf(vm *VM, v Value) *generator {
	if g, isRandom := interp.DataOf[*generator](v); isRandom {
		return g
	}
	return interp.State[generator](vm)
}

func seeded(c Call) generator {
	if len(c.Args) == 0 {
		return generator{}
	}
	return generator{seed: toInteger(c.VM, c.Args[0])}
}

func init() {
	randomClass.DefSingleton("new", 0, 1, func(c Call) Value {
		builtinOnly(c)
		return c.NewObject(randomClass, new(seeded(c)))
	})
	randomClass.DefSingleton("new_seed", 0, 0, func(c Call) Value { return newSeed(c.VM) })
	randomClass.DefSingleton("srand", 0, 1, reseed)
	interp.KernelModule.DefFunction("srand", 0, 1, reseed)
	interp.KernelModule.DefFunction("rand", 0, 1, kernelRand)
	for _, def := range []func(string, int, int, interp.Func){randomClass.Def, randomClass.DefSingleton} {
		def("rand", 0, 1, func(c Call) Value {
			random := generatorOf(c.VM, c.Self).started(c.VM)
			if len(c.Args) == 0 {
				return Float(random.Float())
			}
			drawn := draw(c, random, c.Args[0])
			if drawn == nil {
				badArgument("invalid argument - %s", c.ToS(c.Args[0]))
			}
			return drawn
		})
		def("bytes", 1, 1, func(c Call) Value {
			size := countArg(c, "negative string size (or size too big)")
			c.Budget.String(size)
			return interp.NewEncoded(string(generatorOf(c.VM, c.Self).started(c.VM).Bytes(size)), interp.Binary)
		})
		def("seed", 0, 0, func(c Call) Value {
			g := generatorOf(c.VM, c.Self)
			g.started(c.VM)
			return g.seed
		})
	}

	interp.ArrayClass.Def("shuffle", 0, 1, func(c Call) Value { return interp.NewArray(shuffled(c)...) })
	interp.ArrayClass.Def("shuffle!", 0, 1, rewriting(shuffled))
	interp.ArrayClass.Def("sample", 0, 2, sample)
}

func reseed(c Call) Value {
	g := interp.State[generator](c.VM)
	previous := g.seed
	*g = seeded(c)
	if previous == nil {
		return newSeed(c.VM)
	}
	return previous
}

func kernelRand(c Call) Value {
	random := interp.State[generator](c.VM).started(c.VM)
	if _, isRange := c.Arg(0).(*Range); isRange {
		return draw(c, random, c.Args[0])
	}
	if truthy(c.Arg(0)) {
		if limit := c.Send(toInteger(c.VM, c.Args[0]), "abs"); limit != Int(0) {
			return draw(c, random, limit)
		}
	}
	return Float(random.Float())
}

// draw picks below a limit or within a range. It gives nil if there is nothing to pick.
func draw(c Call, random *mtrand.Random, limit Value) Value {
	r, isRange := limit.(*Range)
	if !isRange {
		if !isFloat(limit) && limit != nil {
			limit = toInteger(c.VM, limit)
		}
		r = &Range{From: Int(0), To: limit, Exclusive: true}
	}
	if !isNumber(r.From) || !isNumber(r.To) || !isFinite(toFloat(r.To)-toFloat(r.From)) {
		return c.Unsupported()
	}
	if !reaches(c.VM, r, r.From) {
		return nil
	}
	var offset Value
	switch width := subtraction.apply(c.VM, r.To, r.From); {
	case isInteger(width):
		offset = interp.NewInteger(random.BelowBig(toBig(c.Send(r, "size"))))
	case r.Exclusive:
		offset = Float(random.Float() * toFloat(width))
	case toFloat(width) == 0:
		offset = width
	default:
		offset = Float(random.FloatInclusive() * toFloat(width))
	}
	return addition.apply(c.VM, r.From, offset)
}

// randomOption takes the keyword `random:` off the arguments.
func randomOption(c *Call, mostArgs int) *mtrand.Random {
	given := c.Options("random")["random"]
	if len(c.Args) > mostArgs {
		interp.RaiseArity(len(c.Args), 0, mostArgs)
	}
	if given != nil && given != randomClass && !interp.IsA(given, randomClass) {
		c.Unsupported()
	}
	return generatorOf(c.VM, given).started(c.VM)
}

func shuffled(c Call) []Value {
	list := slices.Clone(arr(c).Elems())
	randomOption(&c, 0).Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func sample(c Call) Value {
	random, wanted := randomOption(&c, 1), 1
	if len(c.Args) == 1 {
		wanted = countArg(c, "negative sample number")
	}
	var list []Value
	for _, index := range random.Sample(arr(c).Len(), wanted) {
		list = grow(c.VM, list, arr(c).At(index))
	}
	if len(c.Args) == 0 {
		return packed(list)
	}
	return interp.NewArray(list...)
}
