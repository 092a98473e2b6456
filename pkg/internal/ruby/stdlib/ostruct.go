package stdlib

import (
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// fields is the Data of an OpenStruct, keyed by symbols.
type fields struct{ *interp.Hash }

func (f fields) Copy() any { return fields{f.Hash.Copy()} }

// setField declines a field that would hide one of Object's methods, as it does in Ruby.
func setField(c call, name string, item value) value {
	c.Self.(*interp.Object).CheckFrozen()
	if c.RespondTo(c.Main(), name) {
		c.Decline("an OpenStruct field named %s", name)
	}
	state[fields](c).Set(interp.Symbol(name), item)
	return item
}

func getField(c call, name value) value {
	item, _ := state[fields](c).Get(interp.Symbol(c.ToName(name)))
	return item
}

func init() {
	open := class("OpenStruct").Internals("@table").Complete("marshal_dump", "encode_with", "init_with")
	open.DefPrivate("initialize", 0, 1, func(c call) value {
		setState(c, fields{interp.NewHash(0)})
		if c.Arg(0) != nil {
			for name, item := range c.ToHash(c.Send(c.Args[0], "to_h")).All() {
				setField(c, c.ToName(name), item)
			}
		}
		return nil
	})
	open.DefPrivate("method_missing", 1, many, func(c call) value {
		if name, isWriter := strings.CutSuffix(c.ToName(c.Args[0]), "="); isWriter && len(c.Args) == 2 {
			return setField(c, name, c.Args[1])
		} else if isWriter || len(c.Args) > 1 {
			return c.Super()
		}
		return getField(c, c.Args[0])
	})
	open.DefPrivate("respond_to_missing?", 1, 2, func(c call) value {
		return interp.Bool(state[fields](c).Has(interp.Symbol(strings.TrimSuffix(c.ToName(c.Args[0]), "="))))
	})
	open.Def("[]", 1, 1, func(c call) value { return getField(c, c.Args[0]) })
	open.Def("[]=", 2, 2, func(c call) value { return setField(c, c.ToName(c.Args[0]), c.Args[1]) })
	open.Def("dig", 1, many, func(c call) value {
		return c.Send(state[fields](c).Hash, "dig", append([]value{interp.Symbol(c.ToName(c.Args[0]))}, c.Args[1:]...)...)
	})
	open.Def("to_h each_pair", 0, 0, func(c call) value {
		result := c.Forward(state[fields](c).Hash.Copy(), c.Name(), nil)
		if c.Name() == "each_pair" && c.Block != nil {
			return c.Self
		}
		return result
	})
	reader(open, "hash", func(f fields) value { return interp.Int(interp.HashCode(f.Hash) >> 2) })
	open.Def("delete_field", 1, 1, func(c call) value {
		c.Self.(*interp.Object).CheckFrozen()
		item, found := state[fields](c).Delete(interp.Symbol(c.ToName(c.Args[0])))
		if !found {
			return c.Unsupported()
		}
		return item
	})
	open.Def("== eql?", 1, 1, func(c call) value {
		other, ok := interp.DataOf[fields](c.Args[0])
		return interp.Bool(ok && interp.Truthy(c.Send(state[fields](c).Hash, c.Name(), other.Hash)))
	})
	open.Def("inspect to_s", 0, 0, func(c call) value {
		detail := " ..."
		c.Visit("inspect", c.Self, func() {
			var pairs []string
			for name, item := range state[fields](c).All() {
				pairs = append(pairs, " "+c.ToS(name)+"="+c.Inspect(item))
			}
			detail = strings.Join(pairs, ",")
		})
		return str("#<" + interp.ClassOf(c.Self).Name() + detail + ">")
	})
}
