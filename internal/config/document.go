package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

const damageWarning = "the text has a byte that is not UTF-8, which is served as U+FFFD; save it as UTF-8"

// document is the parsed text of the groups or the notices.
type document struct {
	root      *yaml.Node // nil if the text holds nothing
	isDamaged bool       // bytes that are not UTF-8 have become U+FFFD
}

// parseDocument parses YAML, of which JSON is a kind.
func parseDocument(data []byte) (document, error) {
	text, isDamaged, err := decodeText(data)
	if err != nil {
		return document{}, err
	}
	if checkJSON(text) == nil {
		text = respellForYAML(text)
	}
	var parts []yaml.Node
	if err := yaml.Load([]byte(text), &parts, yaml.WithAllDocuments()); err != nil {
		return document{}, explainSyntaxError(text, err)
	}

	doc := document{isDamaged: isDamaged}
	for _, part := range parts {
		root := part.Content[0]
		if isNull(root) {
			continue // a stray ---
		}
		if doc.root != nil {
			return document{}, fmt.Errorf("line %d: a second document starts; put everything in one list", part.Line)
		}
		doc.root = root
	}
	return doc, nil
}

// oddSpace matches a space that only looks like one, where YAML needs a real one: in an indent, or after a dash or a key.
// Text from a web page has them. The parser takes such a space for part of a word, and so fails only on a later line.
var oddSpace = regexp.MustCompile(`(?m)^[ -]*(?:\w+:)?([^\P{Zs} ])`)

func explainSyntaxError(text string, err error) error {
	if match := oddSpace.FindStringSubmatchIndex(text); match != nil {
		space, _ := utf8.DecodeRuneInString(text[match[2]:])
		return fmt.Errorf("bad YAML: %s has a no-break or other special space (%U); type a plain space there", position(text[:match[2]]), space)
	}

	problem := safetext.Excerpt(err.Error())
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		line := syntax.Mark.Line
		if syntax.Stage == yaml.ReaderStage { // It knows only the offset.
			line = 1 + strings.Count(text[:min(syntax.Mark.Index, len(text))], "\n")
		}
		problem = fmt.Sprintf("line %d: %s", line, safetext.Excerpt(syntax.Message))
		if syntax.ContextMsg != "" && syntax.ContextMark.Line != syntax.Mark.Line {
			problem += fmt.Sprintf(", %s from line %d", syntax.ContextMsg, syntax.ContextMark.Line)
		}
	}
	looksLikeJSON := strings.IndexAny(strings.TrimSpace(text), "[{/`") == 0 // perhaps after a comment or a code fence
	jsonErr := checkJSON(text)
	if looksLikeJSON && jsonErr != nil {
		return fmt.Errorf("neither JSON (%w) nor YAML (%s); correct it there", jsonErr, problem)
	}
	return fmt.Errorf("bad YAML (%s); correct it there, and put each text in single quotes or a | block", problem)
}

// position returns the line and column at the end of the given text.
func position(before string) string {
	lastLine := before[strings.LastIndex(before, "\n")+1:]
	return fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), 1+utf8.RuneCountInString(lastLine))
}

// damagedLine returns the line of the first text in a node that had a byte which is not UTF-8, or 0.
func (d document) damagedLine(node *yaml.Node) int {
	if !d.isDamaged {
		return 0
	}
	found := findNode(node, func(n *yaml.Node) bool { return strings.ContainsRune(n.Value, utf8.RuneError) })
	if found == nil {
		return 0
	}
	return found.Line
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

// resolve follows an alias.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return resolve(node).ShortTag() == "!!null" }
