package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

const maxFileBytes = 1 << 20

// document is the groups' text as a tree. JSON becomes a YAML tree too, so that one set of rules judges both.
type document struct {
	root    *yaml.Node // nil if the text holds nothing
	damaged bool       // bytes that are not UTF-8 have become U+FFFD
}

func variableDocument(value string) (document, error) {
	text, damaged := decodeText([]byte(value))
	root, err := parseJSON(text)
	switch {
	case strings.Trim(text, "0123456789") == "":
		return document{}, errors.New("holds a number, which is what $GROUPS gives in bash; " + bashRemedy)
	case strings.HasPrefix(text, "'"):
		return document{}, errors.New("starts with a quote, which was taken as part of the value; remove the quotes around it")
	case err != nil:
		return document{}, fmt.Errorf(`not JSON (%w); write a list such as %s, with \" for each quote in a query`, err, example)
	}
	return document{root, damaged}, nil
}

func fileDocument(path string) (document, error) {
	data, err := readStart(path, maxFileBytes+1)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // without the path, which is not yet safe to print
	}
	if err != nil {
		return document{}, refuse([]byte(path), fmt.Sprintf("cannot be read (%v); give the path of a readable JSON or YAML file", err))
	}
	if len(data) > maxFileBytes {
		return document{}, refuse([]byte(path), "is over the limit of 1 MiB; check the path, or use fewer groups")
	}
	text, damaged := decodeText(data)
	// JSON goes first, because the YAML parser refuses some of it, such as \/ and surrogate pairs.
	root, jsonErr := parseJSON(text)
	if jsonErr != nil {
		root, err = parseYAML(text)
	}
	switch {
	case err == nil:
		return document{root, damaged}, nil
	case strings.IndexAny(strings.TrimSpace(text), "[{/`") == 0: // JSON, or a comment or code fence before it
		return document{}, fmt.Errorf("neither JSON (%w) nor YAML (%w); correct it there", jsonErr, err)
	default:
		return document{}, fmt.Errorf("bad YAML (%w); correct it there, and put each query in single quotes or a | block", err)
	}
}

func readStart(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

// decodeText returns valid UTF-8 with no byte order mark, from UTF-8 or UTF-16.
func decodeText(data []byte) (text string, damaged bool) {
	// With no mark, UTF-16 shows by the zero half of its first character, which is ASCII in both formats.
	unmarked := encoding.Nop
	if len(data) >= 2 && data[0] == 0 {
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	} else if len(data) >= 2 && data[1] == 0 {
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	// These decoders replace what they cannot read, and so never fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	return string(bytes.Runes(data)), !utf8.Valid(data)
}

func parseYAML(text string) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, errors.New(safetext.Excerpt(strings.TrimPrefix(err.Error(), "yaml: ")))
		case doc.Content[0].Tag == nullTag: // a stray ---
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts, but all groups belong in one list", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

const (
	textTag = "!!str"
	nullTag = "!!null"
	// jsonLiteralTag marks a JSON number or boolean. Unlike a bare word in YAML, it is never meant as text.
	jsonLiteralTag = "!!json"
)

// jsonReader builds a YAML tree from JSON tokens.
type jsonReader struct {
	*jsontext.Decoder
	text         string
	offset, line int // a place that the decoder has passed
}

func parseJSON(text string) (*yaml.Node, error) {
	// Repeated keys are reported later, along with the other faults.
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r := &jsonReader{Decoder: decoder, text: text, line: 1}
	root, err := r.value()
	if rest := strings.TrimLeft(text[r.InputOffset():], " \t\r\n"); err == nil && rest != "" {
		return nil, fmt.Errorf("%s: more text follows the list", position(text[:len(text)-len(rest)]))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("%s: %s", position(text[:syntax.ByteOffset]), safetext.Excerpt(syntax.Err.Error()))
	}
	return root, err
}

func (r *jsonReader) value() (*yaml.Node, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	r.line += strings.Count(r.text[r.offset:end], "\n")
	r.offset = end
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: jsonLiteralTag, Value: token.String(), Line: r.line}
	switch token.Kind() {
	case '"':
		node.Tag = textTag
	case 'n':
		node.Tag = nullTag
	case '[':
		node.Kind = yaml.SequenceNode
		return node, r.fill(node, ']')
	case '{':
		node.Kind = yaml.MappingNode
		return node, r.fill(node, '}')
	}
	return node, nil
}

func (r *jsonReader) fill(parent *yaml.Node, closing jsontext.Kind) error {
	for r.PeekKind() != closing {
		child, err := r.value()
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, child)
	}
	_, err := r.ReadToken()
	return err
}

// position names the place that follows the given text.
func position(before string) string {
	lastLine := before[strings.LastIndex(before, "\n")+1:]
	return fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), 1+utf8.RuneCountInString(lastLine))
}
