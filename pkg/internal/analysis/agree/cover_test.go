package agree

import (
	"fmt"
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	var fleet Cover
	for _, node := range []string{"web2 base web", "web1 web base", "all base web lb", "db1 base db", "db2 base db", "broken"} {
		words := strings.Fields(node)
		fleet.Add(words[0], words[1:])
	}
	for count, want := range map[int]string{
		1: "[all] 3 4", 2: "[all db1] 4 4", 4: "[all db1 broken web1] 4 4", 9: "[all db1 broken web1 db2 web2] 4 4",
	} {
		if got := fmt.Sprint(fleet.Choose(count)); got != want {
			t.Errorf("%d: got %s, want %s", count, got, want)
		}
	}
}
