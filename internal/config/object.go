package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// object reads the values of a mapping in a document. It reports each fault and goes on, so that one run finds them all.
type object struct {
	line   int
	values map[string]*yaml.Node
	report func(line int, err error)
}

// lineFault is a fault, and the line of the document that has it.
type lineFault struct {
	line int
	err  error
}

// child returns the object in a node, which may have only the given keys. It reports faults as its parent does.
func (o object) child(node *yaml.Node, keys ...string) object {
	o.line, o.values = node.Line, map[string]*yaml.Node{}
	allowed := `"` + strings.Join(keys, `", "`) + `"`
	if node = resolve(node); node.Kind != yaml.MappingNode {
		o.report(o.line, errors.New("not an object; write one as {key: value, …}, with keys from "+allowed))
		o.report = func(int, error) {} // Its keys would all be missing.
		return o
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := resolve(pair[0]).Value; {
		case !slices.Contains(keys, key) && node.Style == yaml.FlowStyle && pair[1].Tag == nullTag:
			o.report(pair[0].Line, fmt.Errorf("%s is read as a key, since a comma ends a text within { }; put the whole text in quotes", safetext.Quote(key)))
		case !slices.Contains(keys, key):
			o.report(pair[0].Line, fmt.Errorf("unknown key %s; the keys are %s", safetext.Quote(key), allowed))
		case o.values[key] != nil:
			o.report(pair[0].Line, fmt.Errorf("the key %q comes twice; remove one, or start a new item there", key))
		default:
			o.values[key] = pair[1]
		}
	}
	return o
}

// fault reports a fault on the line of a key's value, or on the object's own if it lacks that key.
func (o object) fault(key string, err error) {
	line := o.line
	if node := o.values[key]; node != nil {
		line = node.Line
	}
	o.report(line, err)
}

// refuse reports a fault that quotes a key's value, and goes on to say what is wrong with it.
func (o object) refuse(key, fault string) {
	o.fault(key, fmt.Errorf("%s: %w", key, badValue([]byte(o.scalar(key)), fault)))
}

// has reports whether a key has a value. One with nothing after its colon has none.
func (o object) has(key string) bool {
	return o.values[key] != nil && resolve(o.values[key]).Tag != nullTag
}

// scalar returns a key's word or number as it is written, or "".
func (o object) scalar(key string) string {
	if o.values[key] == nil {
		return ""
	}
	return resolve(o.values[key]).Value
}

// text returns a key's text, or "" if it has none.
func (o object) text(key string) string {
	if !o.has(key) {
		return ""
	}
	text, err := readText(o.values[key], key)
	if err != nil {
		o.fault(key, err)
	}
	return text
}

// required is text for a key that must have some.
func (o object) required(key string) string {
	if !o.has(key) {
		o.fault(key, fmt.Errorf("the key %q is missing or has no value; add one", key))
		return ""
	}
	text, err := readText(o.values[key], key)
	if err != nil {
		o.fault(key, err)
	} else if strings.TrimSpace(text) == "" {
		o.fault(key, fmt.Errorf("the key %q is empty; give it a value", key))
		return ""
	}
	return text
}

// toggle returns a key's true or false.
func (o object) toggle(key string, fallback bool) bool {
	value := toggle(fallback)
	if o.has(key) {
		if err := value.UnmarshalText([]byte(o.scalar(key))); err != nil {
			o.fault(key, fmt.Errorf("%s: %w", key, err))
		}
	}
	return bool(value)
}

// items returns the items of a key's list. The example is of one item.
func (o object) items(key, example string) []*yaml.Node {
	if !o.has(key) {
		return nil
	}
	node := resolve(o.values[key])
	if node.Kind != yaml.SequenceNode {
		o.fault(key, fmt.Errorf("%s: not a list; write one, as in %s: [%s]", key, key, example))
		return nil
	}
	return node.Content
}

// list returns the objects in a key's list, which may have only the given keys.
func (o object) list(key string, keys ...string) (objects []object) {
	for _, item := range o.items(key, "{"+keys[0]+": …}") {
		objects = append(objects, o.child(item, keys...))
	}
	return objects
}

// isEmptyList reports whether a key has no value, or a list with no items.
func (o object) isEmptyList(key string) bool {
	return !o.has(key) || resolve(o.values[key]).Kind == yaml.SequenceNode && len(resolve(o.values[key]).Content) == 0
}

// readText returns the text of a node. A bare YAML word is taken as written, so a header such as 2024, 1.10 or no stays text.
func readText(node *yaml.Node, what string) (string, error) {
	if node == nil {
		return "", fmt.Errorf("the %s is missing; add the key %q", what, what)
	}
	node = resolve(node)
	isTagged := node.Style&yaml.TaggedStyle != 0 && node.Tag != textTag
	if node.Kind != yaml.ScalarNode || node.Tag == nullTag || node.Tag == jsonLiteralTag || isTagged {
		return "", fmt.Errorf("the %s is not text; write it in quotes", what)
	}
	return node.Value, nil
}

// resolve follows a YAML alias.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
