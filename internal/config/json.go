package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// checkJSON returns the first fault in a text's syntax, with its place.
func checkJSON(text string) error {
	// A repeated key is found later, along with the other faults.
	err := json.Unmarshal([]byte(text), new(jsontext.Value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s: %s", position(text[:syntax.ByteOffset]), safetext.Excerpt(syntax.Err.Error()))
	}
	return err
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// respellForYAML returns valid JSON as the YAML parser can read it. That refuses an emoji as Python writes it: "\ud83d\udea8".
func respellForYAML(text string) string {
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		plain, _ := jsonText(jsontext.Value(quoted))
		return strconv.Quote(plain)
	})
}

// jsonText returns the text of a JSON string, and reports false for any other value.
func jsonText(value jsontext.Value) (text string, ok bool) {
	err := json.Unmarshal(value, &text, jsontext.AllowInvalidUTF8(true))
	return text, err == nil && value.Kind() == '"'
}

// member is a key of a JSON object, and its value.
type member struct {
	key   string
	value jsontext.Value
}

// parseMembers returns the members of the JSON object in a variable, in their order.
// The object may hold secrets, so the parser's own error, which quotes it, is dropped.
func parseMembers(text []byte, example string) (members []member, _ error) {
	if checkJSON(string(text)) != nil || !strings.HasPrefix(string(text), "{") {
		return nil, errors.New("not a JSON object; write one such as " + example + ", with no quotes around it")
	}
	// The text is valid, so no read can fail.
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() != '}' {
		token, _ := decoder.ReadToken()
		key := token.String()
		value, _ := decoder.ReadValue()
		members = append(members, member{key: key, value: value.Clone()})
	}
	return members, nil
}
