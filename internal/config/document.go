package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cluster-health/cluster-health/internal/secretfile"
)

const (
	maxFileBytes     = 1 << 20
	maxExpandedBytes = 4 << 20 // see expandedSize

	damageWarning = "the text has a byte that is not UTF-8, which is served as U+FFFD; save it as UTF-8"
)

// document is the parsed text of the groups or the notices. JSON is parsed into a YAML tree too, so that the same code checks both.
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
	data, err := readFile(path, "JSON or YAML")
	if err != nil {
		return document{}, err
	}
	return parseDocument(data)
}

// readFile returns a file of some kind that holds no secret, so that its error may repeat the path.
func readFile(path, kind string) ([]byte, error) {
	data, err := secretfile.ReadPrefix(path, maxFileBytes+1)
	if err != nil {
		return nil, badValue([]byte(path), fmt.Sprintf("cannot be read (%v); give the path of a readable %s file", err, kind))
	}
	if len(data) > maxFileBytes {
		return nil, badValue([]byte(path), "is over the limit of 1 MiB; check the path, or make the file smaller")
	}
	return data, nil
}

func parseDocument(data []byte) (_ document, err error) {
	text, damaged := decodeText(data)
	// JSON goes first, because the YAML parser refuses some of it, such as \/ and surrogate pairs.
	root, jsonErr := parseJSON(text)
	if jsonErr != nil {
		root, err = parseYAML(text)
	}
	if err == nil {
		return document{root, damaged}, nil
	}
	switch odd := oddSpaceError(text); {
	case odd != nil:
		return document{}, fmt.Errorf("bad YAML: %w", odd)
	case strings.IndexAny(strings.TrimSpace(text), "[{/`") == 0: // JSON, or a comment or code fence before it
		return document{}, fmt.Errorf("neither JSON (%w) nor YAML (%w); correct it there", jsonErr, err)
	default:
		return document{}, fmt.Errorf("bad YAML (%w); correct it there, and put each text in single quotes or a | block", err)
	}
}

// expandedSize adds the rough size of a node to a count, with each alias as large as what it repeats.
// It stops early beyond maxExpandedBytes, since aliases can nest, or hold themselves.
func expandedSize(node *yaml.Node, count int) int {
	count += len(resolve(node).Value) + 16
	for _, child := range resolve(node).Content {
		if count > maxExpandedBytes {
			break
		}
		count = expandedSize(child, count)
	}
	return count
}

// damagedLine returns the line of the first text in a node that had a byte which is not UTF-8, or 0.
func (d document) damagedLine(node *yaml.Node) int {
	if found := findNode(node, func(n *yaml.Node) bool { return strings.ContainsRune(n.Value, utf8.RuneError) }); d.damaged && found != nil {
		return found.Line
	}
	return 0
}

// findNode returns the first node that fits, of a node and all below it, or nil.
func findNode(node *yaml.Node, fits func(*yaml.Node) bool) *yaml.Node {
	if fits(node) {
		return node
	}
	for _, child := range node.Content {
		if found := findNode(child, fits); found != nil {
			return found
		}
	}
	return nil
}

// decodeText returns valid UTF-8 with no byte order mark, from UTF-8 or UTF-16.
func decodeText(data []byte) (text string, damaged bool) {
	// Without a mark, UTF-16 is told by a zero byte in its first character, which in JSON and YAML is ASCII.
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

const (
	textTag = "!!str"
	nullTag = "!!null"
	// jsonLiteralTag marks a JSON number or boolean. Unlike a bare word in YAML, it is never meant as text.
	jsonLiteralTag = "!!json"
)
