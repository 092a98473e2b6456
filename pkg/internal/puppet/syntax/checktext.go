package syntax

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// CheckText checks the text of a heredoc against its Syntax. Validate does so
// for plain text; an evaluator must once it has filled in the interpolations.
func CheckText(syntax, text string, rules Rules) error {
	var err error
	language := syntax[strings.LastIndexByte(syntax, '+')+1:]
	switch language {
	case "json":
		err = json.Unmarshal(standardJSON(text), new(json.RawMessage))
	case "base64":
		_, err = base64.StdEncoding.Strict().DecodeString(strings.Map(func(r rune) rune {
			return choose(isSpace(r) || r == '\n' || r == '?', -1, r)
		}, text))
	case "pp", "epp":
		err = checkCode(text, language == "epp", rules)
	}
	if err != nil {
		return fmt.Errorf("this heredoc is not valid %s: %s", language, err.Error())
	}
	return nil
}

func checkCode(text string, template bool, rules Rules) error {
	file, err := parse(text, template)
	if err != nil {
		return err
	}
	rules.Namespace = ""
	if _, err := file.Validate(rules); err != nil {
		return err
	}
	return nil
}

// standardJSON removes what Ruby's parser allows beyond the standard:
// comments, and a backslash before any character.
func standardJSON(text string) []byte {
	out := make([]byte, 0, len(text))
	for inString := false; text != ""; {
		length := 1
		switch {
		case inString && text[0] == '\\' && len(text) > 1 && text[1] != 'u' && text[1] >= ' ':
			length = 2
		case !inString && strings.HasPrefix(text, "/*") && strings.Contains(text[2:], "*/"):
			out, length = append(out, ' '), strings.Index(text[2:], "*/")+4
		case !inString && strings.HasPrefix(text, "//") && strings.Contains(text, "\n"):
			length = strings.IndexByte(text, '\n')
		default:
			inString = inString != (text[0] == '"')
			out = append(out, text[0])
		}
		text = text[length:]
	}
	return out
}
