package render

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
)

var (
	//go:embed page.css
	baseStyle string
	//go:embed page.js
	baseScript string
)

// A page is one HTML file that needs no network: a program that draws some data.
//
// Users' text reaches it only as JSON, and its policy lets nothing run or load but
// its own script and style.
type page struct {
	Title string
	// Style and Script follow page.css and page.js, and must hold no text of a user's.
	Style, Script string
	// Data becomes the script's constant "data".
	Data any
}

// Write writes the whole file.
func (p page) Write(w io.Writer) error {
	data, err := json.Marshal(p.Data) // it escapes '<', so the data cannot end its element
	if err != nil {
		return err
	}
	style, script := baseStyle+p.Style, baseScript+p.Script
	_, err = fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src '%s'; script-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style>
</head>
<body>
<noscript>This report needs JavaScript. The text and Markdown reports do not.</noscript>
<script id="data" type="application/json">%s</script>
<script>%s</script>
</body>
</html>
`, digest(style), digest(script), html.EscapeString(p.Title), style, data, script)
	return err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
