package rubyfmt

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/dev/testkit"
)

func compare[Question any](t *testing.T, block string, questions []Question, answer func(Question) string) {
	t.Helper()
	wrong := 0
	for i, want := range testkit.AskRuby(t, block, questions) {
		if got := answer(questions[i]); got != want {
			t.Errorf("%q\n got %q\nwant %q", any(questions[i]), got, want)
			wrong++
			if wrong == 15 {
				t.FailNow()
			}
		}
	}
}

func randomTexts(count, longest int, pieces ...string) []string {
	random := rand.New(rand.NewPCG(3, 4))
	texts := make([]string, count)
	for i := range texts {
		for range random.IntN(longest + 1) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return texts
}

func TestFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	questions := []string{"0", "-0", "1e15", "1e16", "1000000000000000.5", "9999999999999998", "0.0001", "0.00009", "5e-324", "1e23"}
	for range 2000 {
		questions = append(questions, fmt.Sprint(random.NormFloat64()*math.Pow10(random.IntN(50)-25)), fmt.Sprintf("%d.%02d5", random.IntN(999), random.IntN(99)))
	}
	const format = "%1$.2f %1$.0f %1$.4g %1$.3e %1$g"
	compare(t, `|s| "#{s.to_f} " + format("`+format+`", s.to_f)`, questions, func(s string) string {
		number, _ := strconv.ParseFloat(s, 64)
		text, _ := Sprintf(budget.New(t.Context()), format, FloatArg(number))
		return Float(number) + " " + text
	})
}

func TestText(t *testing.T) {
	texts := randomTexts(3000, 4, "a", "Z", "z", "9", "0", "-", ".", " ", "\x00", "\n", "\x1b", "\x7f", "#", "{", "$", "@", "?", "=", `"`, `\`, "é", "ß", "Σ", "ǆ", "İ", "\u0085", "\u2028", "\u200b", "😀")
	block := `|s| [s.inspect, s.b.inspect, s.dump, s.to_sym.inspect, s.upcase, s.downcase, s.capitalize, s.swapcase, s.strip, s.lstrip, s.rstrip,
		s.ascii_only? ? s.succ : ""].join("|")`
	compare(t, block, texts, func(s string) string {
		next, _ := Succ(s)
		return strings.Join([]string{
			Inspect(s), InspectBytes(s), Dump(s), InspectSymbol(s), Upcase(s), Downcase(s), Capitalize(s), Swapcase(s),
			Strip(s), LeftStrip(s), RightStrip(s), next,
		}, "|")
	})
}

func TestReadingNumbers(t *testing.T) {
	texts := randomTexts(8000, 5, "0", "0", "1", "1", "8", "_", ".", "e", "-", "+", " ", "x", "b", "f", "0x", "99999999999999999999")
	block := `|s| [Integer(s, exception: false), Integer(s, 16, exception: false), s.to_i, s.to_i(16), Float(s, exception: false), s.to_f].join("|")`
	compare(t, block, texts, func(s string) string {
		parts := []string{"", "", ToI(s, 10).String(), ToI(s, 16).String(), "", Float(ToF(s))}
		for i, base := range []int{0, 16} {
			if number, valid := ParseInteger(s, base); valid {
				parts[i] = number.String()
			}
		}
		if number, valid := ParseFloat(s); valid {
			parts[4] = Float(number)
		}
		return strings.Join(parts, "|")
	})
}

func TestSprintf(t *testing.T) {
	args := map[string]Scalar{
		"0": integerArg(0), "97": integerArg(97), "-1": integerArg(-1), "-256": integerArg(-256), "-123": integerArg(-123),
		"2**70": {Kind: KindInteger, Integer: new(big.Int).Lsh(big.NewInt(1), 70)}, "2.5": FloatArg(2.5), "-0.000012345": FloatArg(-0.000012345),
		"1e20": FloatArg(1e20), "-1/0.0": FloatArg(math.Inf(-1)), `"é"`: StringArg("é"), `"0x1f"`: StringArg("0x1f"),
	}
	questions := [][2]string{}
	sizes := []string{"", "8", ".0", ".3", "12.5"}
	for i, flags := range randomTexts(40, 2, "-", "0", "+", " ", "#") {
		for _, verb := range "spdxXobBfeEgGa%" {
			for arg := range args {
				questions = append(questions, [2]string{"%" + flags + sizes[i%len(sizes)] + string(verb), arg})
			}
		}
	}
	for _, format := range []string{"%", "%-", "%1", "%c", "%5c", "%y", "%\n", "%s %s", "%1$s %1$d", "%1$s %s", "%2$s", "%*d", "%1$*1$d", "%{a}", "%5-d"} {
		questions = append(questions, [2]string{format, "97"})
	}
	compare(t, `|f, arg| format(f, eval(arg))`, questions, func(question [2]string) string {
		text, err := Sprintf(budget.New(t.Context()), question[0], args[question[1]])
		if raised, ok := errors.AsType[*Error](err); ok {
			return raised.Class
		}
		return text
	})
}

func integerArg(i int64) Scalar { return Scalar{Kind: KindInteger, Integer: big.NewInt(i)} }
