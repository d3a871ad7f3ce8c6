package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

func parseYAML(text string) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			problem := yamlErrorPrefix.ReplaceAllString(err.Error(), "")
			return nil, fmt.Errorf("line %d: %s", badYAMLLine(text), safetext.Excerpt(problem))
		case doc.Content[0].Tag == nullTag: // a stray ---
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts, but everything belongs in one list", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// badYAMLLine finds the line of a syntax error, by parsing ever longer parts of the text.
// The parser itself names only the line where the enclosing item starts.
func badYAMLLine(text string) int {
	lines := strings.SplitAfter(text, "\n")
	errorUpTo := func(line int) string {
		// Put a blank line first, since the parser words an error on its first line differently.
		decoder := yaml.NewDecoder(strings.NewReader("\n" + strings.Join(lines[:line], "")))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error()
			}
		}
	}
	whole := errorUpTo(len(lines))
	return sort.Search(len(lines), func(line int) bool { return errorUpTo(line) == whole })
}

// oddSpace matches a space that only looks like one, where YAML needs a real one: in an indent, or after a dash or a key.
var oddSpace = regexp.MustCompile(`(?m)^[ -]*(?:\w+:)?([^\P{Zs} ])`)

// oddSpaceError names the first such space, as text pasted from a web page has them. It returns nil if there is none.
// The parser takes the space for part of a word, and so fails only on a later line.
func oddSpaceError(text string) error {
	match := oddSpace.FindStringSubmatchIndex(text)
	if match == nil {
		return nil
	}
	space, _ := utf8.DecodeRuneInString(text[match[2]:])
	return fmt.Errorf("%s has a no-break or other special space (%U); type a plain space there", position(text[:match[2]]), space)
}
