package catalog_test

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"troupe/pkg/catalog"
)

var formats = []catalog.Format{catalog.JSON, catalog.Msgpack}

func sample() *catalog.Catalog {
	return &catalog.Catalog{
		Tags: []string{"class"}, Name: "web", Version: int64(7), UUID: "u", CatalogFormat: 2, Environment: "production",
		Resources: []catalog.Resource{{
			Type: "File", Title: "/etc/motd", Tags: []string{"file"}, File: "/code/site.pp", Line: 3, Kind: "compilable_type",
			Parameters:          catalog.Hash{{Key: "mode", Value: "0644"}, {Key: "content", Value: "é\n\"\x01"}, {Key: "backup", Value: false}},
			SensitiveParameters: []string{"content"},
		}},
		Edges:   []catalog.Edge{{Source: "Class[main]", Target: "File[/etc/motd]"}},
		Classes: []string{"settings"},
	}
}

func TestCatalogSurvivesBothFormats(t *testing.T) {
	for _, format := range formats {
		data, err := catalog.Encode(sample(), format)
		if err != nil || catalog.FormatOf(data) != format {
			t.Fatalf("%s: %v, taken for %s", format, err, catalog.FormatOf(data))
		}
		got, err := catalog.Decode(data)
		if err != nil || !reflect.DeepEqual(got, sample()) || got.Resource("File", "/etc/motd") == nil {
			t.Errorf("%s: got %+v, %v", format, got, err)
		}
		for end := range data {
			if _, err := catalog.Decode(data[:end]); err == nil {
				t.Errorf("%s: the first %d bytes passed for a catalog", format, end)
			}
		}
	}
}

func TestOtherReadersUnderstandTheMsgpack(t *testing.T) {
	data, _ := catalog.Encode(sample(), catalog.Msgpack)
	var document map[string]any
	if err := msgpack.Unmarshal(data, &document); err != nil || document["name"] != "web" {
		t.Errorf("got %v, %v", document, err)
	}
}

func TestJSONKeepsFloatsApartFromIntegers(t *testing.T) {
	got, err := catalog.Encode([]any{int64(1), 1.0, 1e16, 0.0001, 0.00001, math.Copysign(0, -1)}, catalog.JSON)
	if want := "[1,1.0,1.0e+16,0.0001,1.0e-05,-0.0]"; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestJSONRefusesWhatItCannotHold(t *testing.T) {
	for _, value := range []any{math.NaN(), math.Inf(1), "\xff", struct{}{}} {
		if got, err := catalog.Encode([]any{value}, catalog.JSON); err == nil {
			t.Errorf("%v gave %s", value, got)
		}
	}
}

func TestDeepNestingIsAnError(t *testing.T) {
	for _, data := range [][]byte{bytes.Repeat([]byte("["), 1<<20), bytes.Repeat([]byte{0x91}, 1<<20)} {
		if _, err := catalog.Decode(data); err == nil || !strings.Contains(err.Error(), "deep") {
			t.Errorf("got %v", err)
		}
	}
}

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(8); {
	case kind == 0:
		return random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2))
	case kind == 1:
		return math.Ldexp(random.NormFloat64(), random.IntN(200)-100)
	case kind == 2:
		return new(big.Int).Lsh(big.NewInt(1+random.Int64N(99)), uint(63+random.IntN(70)))
	case kind == 3 || depth == 0:
		return strings.Repeat(string(rune(random.IntN(0x800))), random.IntN(300))
	case kind == 4:
		return []any{nil, true, false}[random.IntN(3)]
	case kind == 5:
		hash := catalog.Hash{}
		for i := range random.IntN(20) {
			hash = append(hash, catalog.Entry{Key: string(rune('z' - i)), Value: randomValue(random, depth-1)})
		}
		return hash
	}
	array := []any{}
	for range random.IntN(20) {
		array = append(array, randomValue(random, depth-1))
	}
	return array
}

func TestAnyValueSurvivesBothFormats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		want := randomValue(random, 2)
		for _, format := range formats {
			data, err := catalog.Encode(want, format)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := catalog.DecodeValue(data, format); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %v, %v; want %v", format, got, err, want)
			}
		}
	}
}

// Whatever the transcoder accepts, it must write as the decoded value would be written.
func FuzzMsgpack(f *testing.F) {
	seed, _ := catalog.Encode(sample(), catalog.Msgpack)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		direct, err := catalog.AppendJSON(nil, data)
		if err != nil {
			return
		}
		value, err := catalog.DecodeValue(data, catalog.Msgpack)
		if err != nil {
			t.Fatalf("transcoded, but not decoded: %v", err)
		}
		if indirect, err := catalog.Encode(value, catalog.JSON); err != nil || !bytes.Equal(direct, indirect) {
			t.Fatalf("%s against %s, %v", direct, indirect, err)
		}
	})
}
