package job

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"troupe/pkg/internal/analysis/profile"
	"troupe/pkg/internal/puppet/engine"
	"troupe/proto"
)

var record = flag.Bool("record", false, "write the recorded messages that do not exist yet")

// A recorded message stands for a program that is still running somewhere. Never record one again.
func TestRecordedMessagesKeepTheirMeaning(t *testing.T) {
	for name, message := range map[string]any{
		"spec": &Spec{}, "input": &Input{}, "outcome": &Outcome{}, "question": &Question{}, "reply": &Reply{},
		"check-spec": &CheckSpec{}, "diff-spec": &DiffSpec{}, "profile-request": &ProfileRequest{}, "verdict": &Verdict{},
		"checked": &Checked{}, "diffed": &Diffed{}, "profiled": &Profiled{},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join("testdata", name+".msgpack")
			if _, err := os.Stat(file); err != nil && *record {
				sample := reflect.New(reflect.TypeOf(message).Elem())
				fill(sample.Elem(), name)
				if err := os.WriteFile(file, Encode(sample.Interface()), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			recorded, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			decoder := msgpack.NewDecoder(bytes.NewReader(recorded))
			decoder.DisallowUnknownFields(true)
			if err := decoder.Decode(message); err != nil {
				t.Fatal(err)
			}
			if was, is := plain(t, recorded), plain(t, Encode(message)); !holds(is, was) {
				t.Errorf("it was %v, and comes back as %v", was, is)
			}
		})
	}
}

func plain(t *testing.T, encoded []byte) (data any) {
	if err := msgpack.Unmarshal(encoded, &data); err != nil {
		t.Fatal(err)
	}
	return data
}

// holds reports whether a value has all of an older one. It may have more keys.
func holds(is, was any) bool {
	switch was := was.(type) {
	case map[string]any:
		fields, _ := is.(map[string]any)
		for key, inner := range was {
			if !holds(fields[key], inner) {
				return false
			}
		}
		return true
	case []any:
		items, _ := is.([]any)
		return slices.EqualFunc(items, was, holds)
	}
	return reflect.DeepEqual(is, was)
}

// fill leaves no field empty, so that every key is recorded.
func fill(v reflect.Value, name string) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1e9, 0)))
	case v.Type() == reflect.TypeFor[msgpack.RawMessage]():
		v.SetBytes(Encode(name))
	case v.Type() == reflect.TypeFor[profile.Call]():
		v.Set(reflect.ValueOf(profile.Call{Parent: -1, Count: 2, Self: 3}))
	case v.Kind() == reflect.String:
		v.SetString(name)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(len(name)))
	case v.CanUint():
		v.SetUint(uint64(len(name)))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case v.Kind() == reflect.Map:
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, name)
		fill(item, name)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case v.Kind() == reflect.Struct:
		for field, inner := range v.Fields() {
			fill(inner, field.Name)
		}
	}
}

func TestASpecNamesWhatAWorkerMustNotPassOver(t *testing.T) {
	offered := New(Config{CacheBytes: 1 << 20}).Features()
	for feature, spec := range map[string]Spec{
		"sandbox":   {Sandbox: true},
		"secrets":   {},
		"site":      {Site: &Site{}},
		"private":   {Private: []string{"text"}},
		"recording": {Host: HostStandIns{Replay: true}},
		"stand-ins": {Sides: []engine.Options{{}, {Stubs: map[string]string{"f": "1"}}}},
	} {
		spec.Work = CompileWork
		if feature != "secrets" {
			spec.Secrets = ShowSecrets
		}
		if lacking := proto.Lacking(spec.Features(), []string{CompileWork}); !slices.Equal(lacking, []string{feature}) {
			t.Errorf("a worker that only compiles lacks %v, want %s", lacking, feature)
		}
		if lacking := proto.Lacking(spec.Features(), offered); len(lacking) > 0 {
			t.Errorf("this worker lacks %v", lacking)
		}
	}
}
