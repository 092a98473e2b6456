package core_test

import (
	"fmt"
	"testing"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/syntax"
)

func compiled(t *testing.T, code string) *interp.Program {
	t.Helper()
	file, err := syntax.Parse(code)
	if err != nil {
		t.Fatal(err)
	}
	return interp.Compile(file)
}

func TestCallsBlocksAndMatchesAllocateNothing(t *testing.T) {
	allocations := func(rounds int) float64 {
		program := compiled(t, fmt.Sprintf(`
			def test(list, text, part) = list.each { |n| text.start_with?("x", "y") || text =~ /#{part}/ || String === n || text.sub!("q", "r") }
			list, text, part = [1, 2], "abc", "z"
			%d.times { test(list, text, part) }`, rounds))
		return testing.AllocsPerRun(3, func() {
			vm := interp.New(interp.Config{})
			vm.Protect(func() { vm.Run(program, "test.rb") })
		})
	}
	if few, many := allocations(10), allocations(200); many > few+10 {
		t.Errorf("10 rounds make %v allocations, and 200 make %v", few, many)
	}
}

func TestShortcutsBreakASeal(t *testing.T) {
	for body, wantHeld := range map[string]bool{
		`other == other`: true, `other == key`: false, `other != key`: false, `key == other`: false, `other + key`: false,
		`other =~ /#{key}/`: false, `other.sub("a", key)`: false, `other += key`: false, `!key`: false,
	} {
		vm := interp.New(interp.Config{})
		vm.Protect(func() {
			vm.Run(compiled(t, "def look(key, other) = "+body), "test.rb")
			key := interp.NewString("k")
			vm.Seal(key)
			vm.SendCatching(interp.Symbol("tag"), vm.Main(), "look", nil, key, interp.NewString("o"))
		})
		if _, held := vm.Unseal(); held != wantHeld {
			t.Errorf("%s: the seal held: %t, want %t", body, held, wantHeld)
		}
	}
}
