package stdlib

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/timefmt"
)

// The Data of a Time is a time.Time. Only time.UTC is utc?, and a fixed offset has no name.
var timeClass = class("Time").Include(interp.ComparableModule)

// maxSeconds keeps times far from where Go's arithmetic overflows.
const maxSeconds = 1 << 45

func newTime(vm *interp.VM, t time.Time) value { return vm.NewObject(timeClass, t) }

// addSeconds adds a number of seconds, to the nanosecond, or with a sign of -1 subtracts it.
func addSeconds(vm *interp.VM, t time.Time, seconds value, sign int64) time.Time {
	var whole, nanoseconds int64
	switch n := seconds.(type) {
	case interp.Int:
		whole = int64(n)
	case interp.Float:
		exact := float64(sign) * float64(n)
		whole = sign * int64(max(-2*maxSeconds, min(2*maxSeconds, math.Floor(exact))))
		nanoseconds = int64((exact - math.Floor(exact)) * 1e9)
		if math.IsNaN(exact) {
			interp.Raise(interp.FloatDomainError, "NaN")
		}
	default:
		if interp.IsA(seconds, interp.NumericClass) {
			vm.Decline("a time given as a %s", interp.ClassOf(seconds).Name())
		}
		interp.Raise(interp.TypeError, "can't convert %s into an exact number", interp.Describe(seconds))
	}
	if whole > maxSeconds || whole < -maxSeconds {
		vm.Decline("a time that is a million years away")
	}
	return time.Unix(t.Unix()+sign*whole, int64(t.Nanosecond())+nanoseconds).In(t.Location())
}

var utcOffset = regexp.MustCompile(`\A[+-]([01]\d|2[0-3])(:?[0-5]\d)?\z`)

func zoneOf(vm *interp.VM, given value) *time.Location {
	switch zone := given.(type) {
	case nil:
		return localZone(vm)
	case interp.Int:
		if -86400 < zone && zone < 86400 {
			return time.FixedZone("", int(zone))
		}
	case *interp.String:
		if text := zone.Text(); text == "UTC" || text == "Z" || text == "-00:00" {
			return time.UTC
		} else if utcOffset.MatchString(text) {
			offset, _ := timefmt.ZoneOffset(text)
			return time.FixedZone("", offset)
		}
	}
	panic(vm.Declined("the time zone %s", vm.Inspect(given)))
}

// civilTime reads a year, then any of month, day, hour, minute, second and microsecond.
func civilTime(c call, args []value, zone *time.Location) time.Time {
	fields := [...]int{0, 1, 1, 0, 0, 0, 0}
	highest := [...]int{1e6, 12, 31, 24, 59, 60, 999999}
	for i, arg := range args {
		lowest := fields[i]
		switch given := arg.(type) {
		case nil:
		case interp.Int:
			fields[i] = int(given)
		case *interp.String:
			if !isDigits(given.Text()) {
				c.Unsupported()
			}
			fields[i], _ = strconv.Atoi(given.Text())
		default:
			c.Unsupported()
		}
		if outside := fields[i] < lowest || fields[i] > highest[i]; i == 0 && (outside || arg == nil) {
			c.Unsupported()
		} else if outside {
			interp.Raise(interp.ArgumentError, "%s out of range", [...]string{"", "mon", "argument", "argument", "argument", "argument", "subsecx"}[i])
		}
	}
	return onClock(c.VM, time.Date(fields[0], time.Month(fields[1]), fields[2], fields[3], fields[4], fields[5], fields[6]*1000, time.UTC), zone)
}

func now(vm *interp.VM) time.Time { return hostOf(vm).Now().Round(0).In(localZone(vm)) }

func init() {
	timeClass.DefPrivate("initialize", 0, 8, func(c call) value {
		zone := c.Options("in")["in"]
		arity(c, 0, 7)
		if len(c.Args) == 7 {
			zone, c.Args = c.Args[6], c.Args[:6]
		}
		if len(c.Args) == 0 {
			return setState(c, now(c.VM).In(zoneOf(c.VM, zone)))
		}
		return setState(c, civilTime(c, c.Args, zoneOf(c.VM, zone)))
	})
	timeClass.DefSingleton("now", 0, 1, func(c call) value {
		zone := zoneOf(c.VM, c.Options("in")["in"])
		arity(c, 0, 0)
		return newTime(c.VM, now(c.VM).In(zone))
	})
	timeClass.DefSingleton("utc gm", 1, 7, func(c call) value { return newTime(c.VM, civilTime(c, c.Args, time.UTC)) })
	timeClass.DefSingleton("local mktime", 1, 7, func(c call) value { return newTime(c.VM, civilTime(c, c.Args, localZone(c.VM))) })
	timeClass.DefSingleton("at", 1, 4, timeAt)
	defineCalendarReaders(timeClass)
	defineTimeReaders()
	defineTimeArithmetic()
}

func timeAt(c call) value {
	zone := c.Options("in")["in"]
	t, isTime := interp.DataOf[time.Time](c.Arg(0))
	if !isTime {
		t = addSeconds(c.VM, time.Unix(0, 0).In(localZone(c.VM)), c.Arg(0), 1)
	}
	if len(c.Args) > 1 {
		unit := map[value]time.Duration{
			nil: time.Microsecond, interp.Symbol("usec"): time.Microsecond, interp.Symbol("microsecond"): time.Microsecond,
			interp.Symbol("millisecond"): time.Millisecond, interp.Symbol("nsec"): 1, interp.Symbol("nanosecond"): 1,
		}[c.Arg(2)]
		count, ok := c.Args[1].(interp.Int)
		if !ok || unit == 0 || count != interp.Int(int32(count)) {
			return c.Unsupported()
		}
		t = t.Add(time.Duration(count) * unit)
	}
	if zone != nil {
		t = t.In(zoneOf(c.VM, zone))
	}
	return newTime(c.VM, t)
}

// calendarTime returns the receiver, a Time or a Date, as a time.
func calendarTime(c call) time.Time {
	if d, ok := interp.DataOf[date](c.Self); ok {
		return time.Time(d)
	}
	return state[time.Time](c)
}

func defineCalendarReaders(owner *interp.Class) {
	for names, read := range map[string]func(time.Time) int{
		"year": time.Time.Year, "day mday": time.Time.Day, "yday": time.Time.YearDay,
		"month mon": func(t time.Time) int { return int(t.Month()) },
		"wday":      func(t time.Time) int { return int(t.Weekday()) },
	} {
		owner.Def(names, 0, 0, func(c call) value { return interp.Int(read(calendarTime(c))) })
	}
	for day := range time.Weekday(7) {
		owner.Def(strings.ToLower(day.String())+"?", 0, 0, func(c call) value { return interp.Bool(calendarTime(c).Weekday() == day) })
	}
	owner.Def("to_date", 0, 0, func(c call) value { return newDate(c.VM, calendarTime(c)) })
	owner.Def("hash", 0, 0, func(c call) value { return interp.Int(calendarTime(c).Unix()) })
	owner.Def("eql?", 1, 1, func(c call) value {
		return interp.Bool(interp.IsA(c.Args[0], owner) && c.Send(c.Self, "<=>", c.Args[0]) == interp.Int(0))
	})
}

// formatTime writes format, then the zone as given for UTC or as given for others.
func formatTime(t time.Time, format, utc, other string) value {
	if t.Location() == time.UTC {
		other = utc
	}
	return ascii(timefmt.Strftime(format+other, t))
}

func defineTimeReaders() {
	for names, read := range map[string]func(time.Time) value{
		"hour":                         func(t time.Time) value { return interp.Int(t.Hour()) },
		"min":                          func(t time.Time) value { return interp.Int(t.Minute()) },
		"sec":                          func(t time.Time) value { return interp.Int(t.Second()) },
		"usec tv_usec":                 func(t time.Time) value { return interp.Int(t.Nanosecond() / 1000) },
		"nsec tv_nsec":                 func(t time.Time) value { return interp.Int(t.Nanosecond()) },
		"to_i tv_sec":                  func(t time.Time) value { return interp.Int(t.Unix()) },
		"to_f":                         func(t time.Time) value { return secondsBetween(time.Unix(0, 0), t) },
		"utc? gmt?":                    func(t time.Time) value { return interp.Bool(t.Location() == time.UTC) },
		"dst? isdst":                   func(t time.Time) value { return interp.Bool(t.IsDST()) },
		"zone":                         func(t time.Time) value { name, _ := t.Zone(); return strOrNil(name) },
		"utc_offset gmt_offset gmtoff": func(t time.Time) value { _, offset := t.Zone(); return interp.Int(offset) },
		"to_s":                         func(t time.Time) value { return formatTime(t, "%F %T ", "UTC", "%z") },
		"inspect":                      func(t time.Time) value { return formatTime(t, "%F %T"+t.Format(".999999999 "), "UTC", "%z") },
		"ctime asctime":                func(t time.Time) value { return formatTime(t, "%c", "", "") },
		"rfc2822 rfc822":               func(t time.Time) value { return formatTime(t, "%a, %d %b %Y %T ", "-0000", "%z") },
		"httpdate":                     func(t time.Time) value { return formatTime(t.UTC(), "%a, %d %b %Y %T ", "GMT", "") },
	} {
		reader(timeClass, names, read)
	}
	timeClass.Def("to_time", 0, 0, func(c call) value { return c.Self })
	timeClass.Def("strftime", 1, 1, func(c call) value {
		return made(c.VM, timefmt.Strftime(c.Str(0), state[time.Time](c)), interp.EncodingOf(c.Args[0]))
	})
	timeClass.Def("iso8601 xmlschema", 0, 1, func(c call) value {
		format := "%FT%T"
		if _, isInt := c.Arg(0).(interp.Int); !isInt && c.Arg(0) != nil {
			return c.Unsupported()
		}
		if digits := intOrZero(c.VM, c.Arg(0)); digits > 0 {
			format += ".%" + strconv.Itoa(digits) + "N"
		}
		return formatTime(state[time.Time](c), format, "Z", "%:z")
	})
}

func secondsBetween(from, to time.Time) value {
	if elapsed := to.Sub(from); elapsed > math.MinInt64 && elapsed < math.MaxInt64 && elapsed%time.Second != 0 {
		return interp.Float(float64(elapsed) / 1e9)
	}
	return interp.Float(float64(to.Unix()-from.Unix()) + float64(to.Nanosecond()-from.Nanosecond())/1e9)
}

func defineTimeArithmetic() {
	timeClass.Def("+", 1, 1, func(c call) value { return newTime(c.VM, addSeconds(c.VM, state[time.Time](c), c.Args[0], 1)) })
	timeClass.Def("-", 1, 1, func(c call) value {
		if other, ok := interp.DataOf[time.Time](c.Args[0]); ok {
			return secondsBetween(other, state[time.Time](c))
		}
		return newTime(c.VM, addSeconds(c.VM, state[time.Time](c), c.Args[0], -1))
	})
	timeClass.Def("<=>", 1, 1, func(c call) value {
		if other, ok := interp.DataOf[time.Time](c.Args[0]); ok {
			return interp.Int(state[time.Time](c).Compare(other))
		}
		return nil
	})
	timeClass.Def("round floor", 0, 0, func(c call) value {
		if c.Name() == "round" {
			return newTime(c.VM, state[time.Time](c).Round(time.Second))
		}
		return newTime(c.VM, state[time.Time](c).Truncate(time.Second))
	})
	inZone := func(c call, zone *time.Location) value {
		t := state[time.Time](c)
		if strings.HasPrefix(c.Name(), "get") {
			return newTime(c.VM, t.In(zone))
		}
		if t.Location() != zone {
			setState(c, t.In(zone))
		}
		return c.Self
	}
	timeClass.Def("utc gmtime getutc getgm", 0, 0, func(c call) value { return inZone(c, time.UTC) })
	timeClass.Def("localtime getlocal", 0, 1, func(c call) value { return inZone(c, zoneOf(c.VM, c.Arg(0))) })
}
