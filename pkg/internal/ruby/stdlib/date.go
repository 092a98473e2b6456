package stdlib

import (
	"fmt"
	"time"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/timefmt"
)

var (
	dateClass = class("Date").Include(interp.ComparableModule)
	dateError = interp.DefineClass(dateClass, "Error", interp.ArgumentError).RaisedByC()
)

// date is the Data of a Date: its midnight in UTC.
type date time.Time

const (
	secondsPerDay   = 86400
	julianDayOf1970 = 2440588
)

func (d date) julianDay() int64 { return time.Time(d).Unix()/secondsPerDay + julianDayOf1970 }

// checkYear declines the years for which Ruby uses the Julian calendar.
func checkYear(vm *interp.VM, year int) {
	if year <= 1582 || year > 1e6 {
		vm.Decline("a Date in the year %d", year)
	}
}

func newDate(vm *interp.VM, t time.Time) value {
	checkYear(vm, t.Year())
	return vm.NewObject(dateClass, date(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// civilDate reads a year, a month and a day. Negative ones count from the end.
func civilDate(c call) (d date, valid bool) {
	fields := [...]int{0, 1, 1}
	for i, arg := range c.Args {
		number, ok := arg.(interp.Int)
		if !ok {
			c.Unsupported()
		}
		fields[i] = int(number)
	}
	year, month, day := fields[0], time.Month(fields[1]), fields[2]
	checkYear(c.VM, year)
	if month < 0 {
		month += 13
	}
	if day < 0 {
		day += daysIn(year, month) + 1
	}
	return date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC)), 1 <= month && month <= 12 && 1 <= day && day <= daysIn(year, month)
}

func init() {
	dateClass.DefPrivate("initialize", 0, 3, func(c call) value {
		d, valid := civilDate(c)
		if !valid {
			interp.Raise(dateError, "invalid date")
		}
		return setState(c, d)
	})
	dateClass.DefSingleton("civil", 0, 3, func(c call) value { return c.Send(c.Self, "new", c.Args...) })
	dateClass.DefSingleton("today", 0, 0, func(c call) value { return newDate(c.VM, now(c.VM)) })
	dateClass.DefSingleton("valid_date? valid_civil?", 3, 3, func(c call) value { _, valid := civilDate(c); return interp.Bool(valid) })
	dateClass.DefSingleton("leap?", 1, 1, func(c call) value { return interp.Bool(daysIn(c.Int(0), time.February) == 29) })
	defineDateNames()
	defineCalendarReaders(dateClass)
	for names, read := range map[string]func(d date) value{
		"to_s iso8601 xmlschema": func(d date) value { return ascii(timefmt.StrftimeDate("%F", time.Time(d))) },
		"jd":                     func(d date) value { return interp.Int(d.julianDay()) },
		"cwyear":                 func(d date) value { year, _ := time.Time(d).ISOWeek(); return interp.Int(year) },
		"cweek":                  func(d date) value { _, week := time.Time(d).ISOWeek(); return interp.Int(week) },
		"cwday":                  func(d date) value { return interp.Int((time.Time(d).Weekday()+6)%7 + 1) },
		"leap?":                  func(d date) value { return interp.Bool(daysIn(time.Time(d).Year(), time.February) == 29) },
		"inspect": func(d date) value {
			return ascii(fmt.Sprintf("#<Date: %s ((%dj,0s,0n),+0s,2299161j)>", time.Time(d).Format(time.DateOnly), d.julianDay()))
		},
	} {
		reader(dateClass, names, read)
	}
	dateClass.Def("strftime", 0, 1, func(c call) value {
		if len(c.Args) == 0 {
			return c.Send(c.Self, "to_s")
		}
		return made(c.VM, timefmt.StrftimeDate(c.Str(0), calendarTime(c)), interp.EncodingOf(c.Args[0]))
	})
	dateClass.Def("to_time", 0, 0, func(c call) value {
		return newTime(c.VM, onClock(c.VM, calendarTime(c), localZone(c.VM)))
	})
	defineDateArithmetic()
}

func defineDateNames() {
	months, shortMonths, days, shortDays := []value{nil}, []value{nil}, []value{}, []value{}
	for month := time.January; month <= time.December; month++ {
		months, shortMonths = append(months, interp.NewFrozenString(month.String())), append(shortMonths, interp.NewFrozenString(month.String()[:3]))
	}
	for day := range time.Weekday(7) {
		days, shortDays = append(days, interp.NewFrozenString(day.String())), append(shortDays, interp.NewFrozenString(day.String()[:3]))
	}
	for name, list := range map[string][]value{"MONTHNAMES": months, "ABBR_MONTHNAMES": shortMonths, "DAYNAMES": days, "ABBR_DAYNAMES": shortDays} {
		dateClass.DefConst(name, interp.NewArray(list...))
	}
}

func defineDateArithmetic() {
	shift := func(c call, months, days int) value {
		count := interp.Int(1)
		if len(c.Args) > 0 {
			if count, _ = c.Args[0].(interp.Int); count != c.Args[0] || count > 1e8 || count < -1e8 {
				return c.Unsupported()
			}
		}
		year, month, day := calendarTime(c).Date()
		month += time.Month(months * int(count))
		return newDate(c.VM, time.Date(year, month, min(day, daysIn(year, month))+days*int(count), 0, 0, 0, 0, time.UTC))
	}
	for names, step := range map[string][2]int{
		"+ next_day succ next": {0, 1}, "prev_day": {0, -1}, ">> next_month": {1, 0}, "<< prev_month": {-1, 0}, "next_year": {12, 0}, "prev_year": {-12, 0},
	} {
		dateClass.Def(names, 0, 1, func(c call) value { return shift(c, step[0], step[1]) })
	}
	dateClass.Def("-", 1, 1, func(c call) value {
		if other, ok := interp.DataOf[date](c.Args[0]); ok {
			return c.Send(c.Self, "Rational", interp.Int(state[date](c).julianDay()-other.julianDay()), interp.Int(1))
		}
		return shift(c, 0, -1)
	})
	dateClass.Def("<=>", 1, 1, func(c call) value {
		if other, ok := interp.DataOf[date](c.Args[0]); ok {
			return interp.Int(calendarTime(c).Compare(time.Time(other)))
		}
		if interp.IsA(c.Args[0], interp.NumericClass) {
			return c.Unsupported()
		}
		return nil
	})
}

// DateTime has no instances, but code asks whether a value is one.
func init() { class("DateTime").DefPrivate("initialize", 0, many, call.Unsupported) }
