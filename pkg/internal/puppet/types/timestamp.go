package types

import (
	"strings"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/timefmt"
)

var (
	plainTimeFormats = []string{"%FT%T.%N", "%FT%T", "%F %T.%N", "%F %T", "%F"}
	allTimeFormats   = append(mapped(plainTimeFormats, func(format string) string { return format + " %Z" }), plainTimeFormats...)
)

func (e Env) now() time.Time {
	if e.Now == nil {
		panic(diag.Decline("the current time or time zone in a type"))
	}
	return e.Now()
}

func now(env Env, _ []value.Value) value.Value { return TimestampOf(env.now()) }

// zoneOffset returns the seconds by which a zone is east of UTC.
func (e Env) zoneOffset(zone string) int {
	if strings.EqualFold(zone, "current") {
		_, offset := e.now().Zone()
		return offset
	}
	fields, _ := timefmt.Strptime("%z", zone)
	offset, known := fields.Values["offset"]
	if !known {
		diag.Failf("%s is not a time zone; try one like 'UTC', 'CET' or '+01:00'", value.Quote(zone))
	}
	return int(offset)
}

// Strftime formats a moment in a zone, which is UTC if it is empty.
func (e Env) Strftime(t Timestamp, format, zone string) string {
	moment := t.Time()
	if zone != "" {
		const day = 24 * 60 * 60
		offset := e.zoneOffset(zone)
		if offset <= -day || offset >= day {
			diag.Failf("the time zone %s is a day or more away from UTC", value.Quote(zone))
		}
		moment = moment.In(time.FixedZone("", offset-(offset%60+60)%60))
	}
	return timefmt.Strftime(format, moment)
}

func parseTimestamp(env Env, args []value.Value) value.Value {
	text, formats, zone := optionalText(args, 0), formatsIn(optional(args, 1)), optionalText(args, 2)
	if formats == nil {
		formats = allTimeFormats
	}
	for _, format := range formats {
		fields, ok := timefmt.Strptime(format, text)
		if !ok || fields.Leftover != "" || zone != "" && fields.Zone != "" {
			continue
		}
		stamp := TimestampOf(momentFrom(fields.Values, text))
		if zone += fields.Zone; zone != "" {
			stamp.Since.Seconds -= int64(env.zoneOffset(zone))
		}
		return stamp
	}
	if optional(args, 1) == nil {
		diag.Failf("%s is not a Timestamp, such as '2024-01-31T23:59:00'", show(args[0]))
	}
	panic(diag.Errorf(diag.Compile, "%s fits none of the Timestamp formats %q", show(args[0]), formats))
}

// momentFrom reads only the calendar's fields, as Puppet does: %s and %j give no moment.
func momentFrom(fields map[string]int64, text string) time.Time {
	year, hasYear := fields["year"]
	hour, minute, second := int(fields["hour"]), int(fields["min"]), int(fields["sec"])
	switch {
	case !hasYear:
		diag.Failf("the format gives the Timestamp %s no year", value.Quote(text))
	case hour == 24 && minute+second > 0:
		diag.Failf("the Timestamp %s lies beyond the end of its day", value.Quote(text))
	case year > 1e9 || year < -1e9:
		panic(diag.Decline("dates over a billion years away"))
	}
	return time.Date(int(year), time.Month(max(fields["mon"], 1)), int(max(fields["mday"], 1)), hour, minute, second, int(fields["nsec"]), time.UTC)
}
