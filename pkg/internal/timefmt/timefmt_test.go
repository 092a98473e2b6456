package timefmt

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
)

// askRuby maps questions to answers with a Ruby block.
func askRuby[Answer any](t *testing.T, block string, questions [][]any) (answers []Answer) {
	t.Helper()
	input, _ := json.Marshal(questions)
	command := exec.Command(testkit.Need(t, "ruby"), "-rjson", "-rdate", "-e", "puts JSON.generate(JSON.parse(STDIN.read).map "+block+")")
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil || len(answers) != len(questions) {
		t.Fatalf("ruby gave %d answers to %d questions: %v", len(answers), len(questions), err)
	}
	return answers
}

func TestStrftimeAgreesWithRuby(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var questions [][]any
	var times []time.Time
	for _, flags := range []string{"", "-", "0", "^", "#", "_", "1", "12", "012", "_12", "-12", "^#", ":", "::", ":::", "_10:", "-:", "E", "O", "3-"} {
		for verb := ' '; verb <= '~'; verb++ {
			for _, offset := range []int{0, 19800, -1800, -36000} {
				moment := time.Unix(random.Int64N(1<<38)-1<<37, random.Int64N(1e9)).UTC()
				if offset != 0 {
					moment = moment.In(time.FixedZone("", offset))
				}
				times = append(times, moment)
				questions = append(questions, []any{"<%" + flags + string(verb) + ">", moment.Unix(), moment.Nanosecond(), offset})
			}
		}
	}
	answers := askRuby[string](t, `{ |f, s, n, o| Time.at(s, n, :nsec, in: o == 0 ? "UTC" : o).strftime(f) }`, questions)
	for i, want := range answers {
		if got := Strftime(questions[i][0].(string), times[i]); got != want {
			t.Errorf("%v: got %q, Ruby gives %q", questions[i], got, want)
		}
	}
}

func TestStrptimeAgreesWithRuby(t *testing.T) {
	formats := []string{
		"%F", "%FT%T", "%FT%T.%N %Z", "%FT%T%z", "%F %T %:z", "%Y%m%d%H%M%S", "%c", "%+", "%D %r", "%s", "%Q", "%s.%L", "%j %y",
		"%G-W%V-%u", "%U %w %C%y", "%A, %B %e", "%v", "%-d/%-m", "%Ey %Od", "%l %P", "%%%n%q", "%T %",
	}
	random := rand.New(rand.NewPCG(3, 4))
	var questions [][]any
	for _, format := range formats {
		for _, other := range formats {
			moment := time.Unix(random.Int64N(1<<32)-1<<30, random.Int64N(1e9)).In(time.FixedZone("", 1800*(random.IntN(40)-20)))
			text := StrftimeDate(format, moment)
			questions = append(questions, []any{format, text}, []any{other, text}, []any{format, text[:random.IntN(len(text))]})
		}
	}
	for zone := range zoneMinutes {
		questions = append(questions, []any{"%Z", zone})
	}
	for _, zone := range []string{"A", "j", "M", "N", "Y", "+5", "-530", "+053015", "GMT+1", "UTC-02:30", "Europe/Paris", "nowhereatall"} {
		questions = append(questions, []any{"%z", zone})
	}
	answers := askRuby[*Fields](t, `{ |f, s|
		h = DateTime._strptime(s, f) or next
		h[:nsec] = (h.delete(:sec_fraction) * 10**9).to_i if h[:sec_fraction]
		h[:seconds], h[:msec] = (h[:seconds] * 1000).to_i.divmod(1000) if Rational === h[:seconds]
		{Zone: h.delete(:zone), Leftover: h.delete(:leftover), Values: h.compact} }`, questions)
	declined := 0
	for i, want := range answers {
		var got Fields
		var ok bool
		if diag.Catch(func() { got, ok = Strptime(questions[i][0].(string), questions[i][1].(string)) }) != nil {
			declined++
		} else if ok != (want != nil) || ok && (got.Zone != want.Zone || got.Leftover != want.Leftover || !maps.Equal(got.Values, want.Values)) {
			t.Errorf("%q: got %v, %v; Ruby gives %v", questions[i], got, ok, want)
		}
	}
	if declined > len(answers)/100 {
		t.Errorf("%d of %d were declined", declined, len(answers))
	}
}

func FuzzFormats(f *testing.F) {
	f.Add("%FT%T.%N %:z", "2020-02-03T04:05:06.7 +01:00")
	f.Add("%99999999d%E", "%")
	f.Fuzz(func(t *testing.T, format, text string) {
		_ = diag.Catch(func() {
			if fields, _ := Strptime(format, text); len(fields.Leftover) > len(text) {
				t.Errorf("the leftover %q is longer than the text", fields.Leftover)
			}
			Strftime(format, time.Unix(1e9, 5))
		})
	})
}
