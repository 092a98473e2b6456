package stdlib

import (
	"regexp"
	"time"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/timefmt"
)

// unambiguousTimes are the texts that we read as Time.parse does. Ruby guesses at many more.
var unambiguousTimes = func() (forms []timeForm) {
	dates := [...][2]string{
		{`\d{4}-\d\d?-\d\d?`, "%F"}, {`\d{4}/\d\d?/\d\d?`, "%Y/%m/%d"}, {`\d{8}`, "%Y%m%d"},
		{`\d\d? [a-z]{3,9} \d{4}`, "%d %b %Y"}, {`[a-z]{3,9}, \d\d? [a-z]{3} \d{4}`, "%a, %d %b %Y"}, {`[a-z]{3,9} \d\d?, \d{4}`, "%b %d, %Y"},
	}
	clocks := [...][2]string{{"", ""}, {` \d\d?:\d\d`, " %R"}, {` \d\d?:\d\d:\d\d`, " %T"}, {`T\d\d:\d\d:\d\d`, "T%T"}, {` \d\d:\d\d:\d\d\.\d{1,9}`, " %T.%N"}, {`T\d\d:\d\d:\d\d\.\d{1,9}`, "T%T.%N"}}
	for _, date := range dates {
		for _, clock := range clocks {
			forms = append(forms, timeForm{date[0] + clock[0], date[1] + clock[1]})
			if clock[0] != "" {
				forms = append(forms, timeForm{date[0] + clock[0] + ` ?(z|[a-z]{3,4}|[+-]\d\d:?\d\d)`, date[1] + clock[1] + " %Z"})
			}
		}
	}
	return forms
}()

type timeForm struct{ shape, format string }

// guessTime reads text in the first form that fits, or declines.
func guessTime(c call, text string) timefmt.Fields {
	for _, form := range unambiguousTimes {
		fields, ok := timefmt.Strptime(form.format, text)
		if ok && fields.Leftover == "" && regexp.MustCompile(`(?i)\A`+form.shape+`\z`).MatchString(text) {
			return fields
		}
	}
	panic(c.Declined("%s.%s of a text in this form", c.ToS(c.Self), c.Name()))
}

// readTime reads text in the given format. It declines what leaves out the year or counts weeks.
func readTime(c call, format, text string, failure *interp.Exception) timefmt.Fields {
	fields, ok := timefmt.Strptime(format, text)
	if !ok || fields.Leftover != "" {
		panic(failure)
	}
	has := func(key string) bool { _, found := fields.Values[key]; return found }
	if !has("year") && !has("seconds") || has("yday") || has("cweek") || has("wnum0") || has("wnum1") || has("mday") && !has("mon") {
		c.Unsupported()
	}
	return fields
}

func timeFrom(vm *interp.VM, fields timefmt.Fields) time.Time {
	zone, field := localZone(vm), func(key string) int { return int(fields.Values[key]) }
	if offset, ok := fields.Values["offset"]; ok {
		zone = time.FixedZone("", int(offset))
		if utcName.MatchString(fields.Zone) {
			zone = time.UTC
		} else if localZone(vm) != timefmt.Local { // Ruby makes it a local time if the offsets agree
			vm.Decline("reading a time with an offset, on a server that is not in UTC")
		}
	}
	if seconds, ok := fields.Values["seconds"]; ok {
		return time.Unix(seconds, int64(field("nsec")+field("msec")*1e6)).In(zone)
	}
	return onClock(vm, time.Date(field("year"), time.Month(max(1, field("mon"))), max(1, field("mday")), field("hour"), field("min"), field("sec"), field("nsec"), time.UTC), zone)
}

var (
	utcName     = regexp.MustCompile(`(?i)\A(z|utc|-00|-00:?00)\z`)
	isoDateTime = regexp.MustCompile(`\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?\z`)
)

func init() {
	timeClass.DefSingleton("parse iso8601 xmlschema", 1, 2, func(c call) value {
		if len(c.Args) > 1 || c.Name() != "parse" && !isoDateTime.MatchString(c.Str(0)) {
			return c.Unsupported()
		}
		return newTime(c.VM, timeFrom(c.VM, guessTime(c, c.Str(0))))
	})
	timeClass.DefSingleton("strptime", 2, 2, func(c call) value {
		message := "invalid date or strptime format - `" + c.Str(0) + "' `" + c.Str(1) + "'"
		return newTime(c.VM, timeFrom(c.VM, readTime(c, c.Str(1), c.Str(0), interp.FromRuby(interp.ArgumentError, "%s", message))))
	})
	dateClass.DefSingleton("parse", 1, 1, func(c call) value { return dateFrom(c, guessTime(c, c.Str(0))) })
	dateClass.DefSingleton("iso8601", 1, 1, func(c call) value {
		if len(c.Str(0)) != len(time.DateOnly) || c.Str(0)[4] != '-' {
			return c.Unsupported()
		}
		return dateFrom(c, guessTime(c, c.Str(0)))
	})
	dateClass.DefSingleton("strptime", 1, 2, func(c call) value {
		format := "%F"
		if len(c.Args) > 1 {
			format = c.Str(1)
		}
		return dateFrom(c, readTime(c, format, c.Str(0), interp.NewException(dateError, "invalid date")))
	})
}

func dateFrom(c call, fields timefmt.Fields) value {
	if _, ok := fields.Values["seconds"]; ok {
		return c.Unsupported()
	}
	return c.Send(dateClass, "new", interp.Int(fields.Values["year"]), interp.Int(max(1, fields.Values["mon"])), interp.Int(max(1, fields.Values["mday"])))
}
