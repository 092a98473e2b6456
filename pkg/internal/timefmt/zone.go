package timefmt

import (
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
)

// zoneMinutes holds the common names of zones, as Ruby's date library reads them.
var zoneMinutes = map[string]int{
	"ut": 0, "utc": 0, "gmt": 0, "z": 0, "wet": 0, "est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420,
	"mdt": -360, "pst": -480, "pdt": -420, "akst": -540, "akdt": -480, "hst": -600, "ast": -240, "adt": -180,
	"brt": -180, "bst": 60, "west": 60, "cet": 60, "met": 60, "mez": 60, "cest": 120,
	"mest": 120, "mesz": 120, "eet": 120, "sast": 120, "eest": 180, "msk": 180, "ist": 330, "sgt": 480, "hkt": 480,
	"jst": 540, "kst": 540, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
}

// ZoneOffset returns the seconds east of UTC of a zone such as "CET", "+01:00"
// or "GMT-5", or false for one that Ruby does not know. It declines the compile
// for a name that Ruby may know and we do not.
func ZoneOffset(zone string) (int, bool) {
	name := strings.ToLower(zone)
	if minutes, ok := zoneMinutes[name]; ok {
		return minutes * 60, true
	}
	if len(name) == 1 {
		// The military zones.
		index := strings.Index("yxwvutsrqponzabcdefghiklm", name)
		return (index - 12) * 3600, index >= 0
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "gmt"), "utc")
	if name == "" || name[0] != '+' && name[0] != '-' {
		if strings.ContainsAny(name, "/+-0123456789") || name == "" || len(name) > 6 && !strings.Contains(name, " ") && !longZoneName(name) {
			return 0, false
		}
		panic(diag.Decline("the time zone %s", zone))
	}
	seconds := numericOffset(name[1:])
	if name[0] == '-' {
		seconds = -seconds
	}
	return seconds, true
}

func longZoneName(name string) bool {
	return strings.Contains(" afghanistan alaskan arabian atlantic caucasus central dateline eastern ekaterinburg greenland "+
		"greenwich hawaiian jerusalem mountain myanmar newfoundland pacific romance russian tasmania vladivostok yakutsk ", " "+name+" ")
}

func numericOffset(text string) (seconds int) {
	parts := strings.Split(text, ":")
	if len(parts) == 1 {
		text = strings.Repeat("0", len(text)%2) + text + "0000"
		parts = []string{text[:2], text[2:4], (text + "00")[4:6]}
	}
	for i, unit := range []int{3600, 60, 1}[:min(3, len(parts))] {
		count, err := strconv.ParseUint(parts[i], 10, 16)
		if err != nil {
			panic(diag.Decline("the time zone offset %s", text))
		}
		seconds += int(count) * unit
	}
	return seconds
}
