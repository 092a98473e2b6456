package inventory

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func TestFileNamesAgainstCertnames(t *testing.T) {
	web := `{"clientcert": "web1.example.com"}`
	for _, test := range []struct {
		files       []string
		names, note string
	}{
		{[]string{"web1.json", web}, "web1.example.com", ""},
		{[]string{"web1.example.com_facts.json", `{"name": "web1.example.com", "values": {}}`}, "web1.example.com", ""},
		{[]string{"web1.yaml", "trusted:\n  certname: web1.example.com\n", "web1.enc", "{}"}, "web1.example.com", ""},
		{[]string{"db.json", web}, "db", `not the certname inside it: db.json ("web1.example.com")`},
		{[]string{"web1.json", web, "web1.example.com.json", web}, "web1 web1.example.com", "web1.json"},
		{[]string{"a.facts", "{}", "b.json.bak", "{}", "c.enc", "{}"}, "a", "not read as facts: b.json.bak, c.enc"},
	} {
		files, err := Open(folderWith(t, test.files...), nil)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for node := range files.Nodes(t.Context()) {
			names = append(names, node.Name)
		}
		notes := strings.Join(files.Notes, "\n")
		if strings.Join(names, " ") != test.names || !strings.Contains(notes, test.note) || (notes == "") != (test.note == "") {
			t.Errorf("%q: got %q with the notes %q", test.files, names, notes)
		}
	}
}

func TestAnArchiveOfPuppetDB(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	for name, text := range map[string]string{
		archiveMark: "{}", "catalogs/a.json": `{"certname": "a"}`,
		"facts/a.json": `{"certname": "a", "values": {"x": 1}}`, "facts/b-1f3a.json": `{"values": {"x": 2}, "certname": "b"}`,
	} {
		_ = members.WriteHeader(&tar.Header{Name: "puppetdb-bak/" + name, Size: int64(len(text))})
		_, _ = members.Write([]byte(text))
	}
	_, _ = members.Close(), zipped.Close()
	for text, want := range map[string]string{archive.String(): `a {"x"=>1}` + "\n" + `b {"x"=>2}`, archive.String()[:archive.Len()-4]: "unexpected EOF"} {
		files, err := Open(filepath.Join(folderWith(t, "all.tgz", text), "all.tgz"), nil)
		if got := summary(t, files, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRowsOfAnySizeAndOrderComeBackWhole(t *testing.T) {
	random, rows, want := rand.New(rand.NewPCG(1, 2)), []string{}, map[string][]string{}
	for i := range 60 {
		var text strings.Builder
		for range random.IntN(1 << random.IntN(17)) {
			fmt.Fprint(&text, random.IntN(50), " ")
		}
		name := fmt.Sprint("n", random.IntN(5))
		rows = append(rows, fmt.Sprintf(`{"certname": %q, "name": "f%d", "value": %q}`, name, i, text.String()))
		want[name] = append(want[name], rows[i])
	}
	files, err := Open(folderWith(t, "all.json", "[\n"+strings.Join(rows, " ,\n")+"]"), nil)
	if err != nil || files.Len() != len(want) {
		t.Fatal(err)
	}
	for node := range files.Nodes(t.Context()) {
		if string(node.Facts) != "["+strings.Join(want[node.Name], ",")+"]" {
			t.Errorf("%s has other rows (%v)", node.Name, node.Err)
		}
	}
}
