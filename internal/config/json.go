package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// jsonReader builds a YAML tree from JSON tokens.
type jsonReader struct {
	*jsontext.Decoder
	text         string
	offset, line int // where the last token ended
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

// position returns the line and column at the end of the given text.
func position(before string) string {
	lastLine := before[strings.LastIndex(before, "\n")+1:]
	return fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), 1+utf8.RuneCountInString(lastLine))
}
