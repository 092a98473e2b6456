package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
)

func decodeJSON(data []byte) (any, error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	value, err := jsonValue(d, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil && len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		err = errors.New("more data follows the document")
	}
	if err != nil {
		return nil, fmt.Errorf("JSON at byte %d: %w", d.InputOffset(), err)
	}
	return value, nil
}

func jsonValue(d *json.Decoder, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	first, err := d.Token()
	switch first := first.(type) {
	case json.Number:
		return jsonNumber(first)
	case json.Delim:
		if first == '[' {
			return jsonArray(d, depth)
		}
		return jsonHash(d, depth)
	}
	return first, err
}

func jsonNumber(number json.Number) (any, error) {
	if strings.ContainsAny(string(number), ".eE") {
		return number.Float64()
	}
	if integer, err := number.Int64(); err == nil {
		return integer, nil
	}
	integer, _ := new(big.Int).SetString(string(number), 10)
	return integer, nil
}

func jsonArray(d *json.Decoder, depth int) ([]any, error) {
	array := []any{}
	for d.More() {
		element, err := jsonValue(d, depth+1)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := d.Token()
	return array, err
}

func jsonHash(d *json.Decoder, depth int) (Hash, error) {
	hash := Hash{}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, err
		}
		value, err := jsonValue(d, depth+1)
		if err != nil {
			return nil, err
		}
		name, _ := key.(string)
		hash = append(hash, Entry{name, value})
	}
	_, err := d.Token()
	return hash, err
}
