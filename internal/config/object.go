package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// lineFault is a fault, and the line of the document that has it.
type lineFault struct {
	line int
	err  error
}

// lineFaults collects the faults of one group or notice, so that one run finds them all.
type lineFaults []lineFault

func (f *lineFaults) add(line int, err error) { *f = append(*f, lineFault{line, err}) }

// object is a mapping that has been decoded. It gives the line to each fault that is found in its values afterwards.
type object struct {
	node   *yaml.Node
	faults *lineFaults
}

// decode fills a struct from a mapping, strictly. A key with no value leaves its field as it is.
func decode[T any](node *yaml.Node, into *T, faults *lineFaults) object {
	o := object{node: resolve(node), faults: faults}
	// If nothing is decoded, every key would seem to be missing.
	unusable := object{node: &yaml.Node{}, faults: &lineFaults{}}
	if o.node.Kind != yaml.MappingNode {
		faults.add(node.Line, errors.New("not an object; write one as {key: value, …}, with keys from "+keysOf[T]()))
		return unusable
	}

	err := o.node.Load(into, yaml.WithKnownFields())
	list, isList := errors.AsType[*yaml.LoadErrors](err)
	switch {
	case isList:
		for _, failure := range list.Errors {
			faults.add(failure.Mark.Line, explain[T](o.node, failure))
		}
		if slices.ContainsFunc(list.Errors, isRepeatedKey) {
			return unusable
		}
	case err != nil:
		faults.add(node.Line, fmt.Errorf("%s; correct it there", safetext.Excerpt(err.Error())))
		return unusable
	}

	for pair := range slices.Chunk(o.node.Content, 2) {
		// The library would merge, but has and require see only the object's own keys.
		if resolve(pair[0]).ShortTag() == "!!merge" {
			faults.add(pair[0].Line, unknownKey[T](pair[0].Value))
		}
		if hasOddTag(resolve(pair[1])) {
			faults.add(pair[1].Line, notText(pair[0].Value))
		}
	}
	return o
}

// hasOddTag reports whether the library would not give a value as it is written.
// It drops a tag that it does not know, and so the first word of a text such as: !Important news
func hasOddTag(value *yaml.Node) bool {
	isTagged := value.Style&yaml.TaggedStyle != 0
	return isTagged && (!strings.HasPrefix(value.Tag, "!!") || value.Tag == "!!binary")
}

// explain rewrites an error of the library, which names Go types and gives no remedy.
func explain[T any](mapping *yaml.Node, failure *yaml.LoadError) error {
	isAt := func(node *yaml.Node) bool {
		return node.Line == failure.Mark.Line && node.Column == failure.Mark.Column
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := resolve(pair[0]).Value
		value := resolve(pair[1])
		own, isOwn := errors.AsType[valueError](failure)
		switch {
		case isAt(value) && isOwn:
			return fmt.Errorf("%s: %w", key, own)
		case isAt(value) && kindOf[T](key) == reflect.Slice:
			return fmt.Errorf("%s: not a list; write one, as in %[1]s: [ … ]", key)
		case isAt(value) && kindOf[T](key) == reflect.Bool:
			return fmt.Errorf("%s: neither true nor false; write one of those, with no quotes", key)
		case isAt(value):
			return notText(key)
		case !isAt(pair[0]):
		case isRepeatedKey(failure):
			return fmt.Errorf("the key %s comes twice; remove one, or start a new item there", safetext.Quote(key))
		case mapping.Style == yaml.FlowStyle && isNull(value):
			return fmt.Errorf("%s is read as a key, since a comma ends a text within { }; put the whole text in quotes", safetext.Quote(key))
		default:
			return unknownKey[T](key)
		}
	}
	return fmt.Errorf("%s; correct it there", safetext.Excerpt(failure.Message))
}

func isRepeatedKey(failure *yaml.LoadError) bool {
	return strings.Contains(failure.Message, "already defined")
}

func unknownKey[T any](key string) error {
	return fmt.Errorf("unknown key %s; the keys are %s", safetext.Quote(key), keysOf[T]())
}

func notText(what string) error { return fmt.Errorf("the %s is not text; write it in quotes", what) }

func keysOf[T any]() string {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		keys = append(keys, `"`+keyOf(field)+`"`)
	}
	return strings.Join(keys, ", ")
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key
}

func kindOf[T any](key string) reflect.Kind {
	for field := range reflect.TypeFor[T]().Fields() {
		if keyOf(field) == key {
			return field.Type.Kind()
		}
	}
	return reflect.Invalid
}

// value returns what is written for a key, or nil if the key is missing.
func (o object) value(key string) *yaml.Node {
	for pair := range slices.Chunk(o.node.Content, 2) {
		if resolve(pair[0]).Value == key {
			return pair[1]
		}
	}
	return nil
}

// has reports whether a key has a value. One with nothing after its colon has none.
func (o object) has(key string) bool {
	value := o.value(key)
	return value != nil && !isNull(value)
}

// listsNothing reports whether a key has no value, or a list with no items.
func (o object) listsNothing(key string) bool {
	if !o.has(key) {
		return true
	}
	value := resolve(o.value(key))
	return value.Kind == yaml.SequenceNode && len(value.Content) == 0
}

// lineOf returns the line of a key's value, or the object's own if it lacks that key.
func (o object) lineOf(key string) int { return cmp.Or(o.value(key), o.node).Line }

func (o object) fault(key string, err error) { o.faults.add(o.lineOf(key), err) }

// refuse adds a fault that quotes a key's value, and goes on to say what is wrong with it.
func (o object) refuse(key, value, fault string) {
	o.fault(key, fmt.Errorf("%s: %w", key, badValue([]byte(value), fault)))
}

// require adds a fault for each of the keys that is missing, or has only white space.
func (o object) require(keys ...string) {
	for _, key := range keys {
		if o.has(key) {
			o.forbidEmpty(key)
		} else {
			o.requireEvenEmpty(key)
		}
	}
}

// requireEvenEmpty is require for a key whose value may be "".
func (o object) requireEvenEmpty(key string) {
	if !o.has(key) {
		o.fault(key, fmt.Errorf("the key %q is missing or has no value; add one", key))
	}
}

// forbidEmpty adds a fault for each of the keys that is there, but empty. Its default would hardly be what was meant.
func (o object) forbidEmpty(keys ...string) {
	for _, key := range keys {
		value := o.value(key)
		if value == nil {
			continue
		}
		value = resolve(value)
		isBlank := value.Kind == yaml.ScalarNode && strings.TrimSpace(value.Value) == ""
		if isBlank || isNull(value) {
			o.fault(key, fmt.Errorf("the key %q is empty; give it a value", key))
		}
	}
}
