package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

const (
	example    = `[["Nodes", "avg by (node) (avg_over_time(up[1d]))"]]`
	bashRemedy = `type env GROUPS='` + example + `' cluster-health-api, or set GROUPS_FILE to a JSON or YAML file`
)

// Group is a header and the query whose series are its rows, both as the operator wrote them.
type Group struct {
	Header, Query string
}

// Label names the group at an index in a message. The number tells equal headers apart.
func (g Group) Label(index int) string {
	if g.Header == "" {
		return fmt.Sprintf("group #%d", index+1)
	}
	return fmt.Sprintf("group %s (#%d)", safetext.Quote(g.Header), index+1)
}

func loadGroups(s settings, found *findings) []Group {
	var (
		source = "GROUPS"
		doc    document
		err    error
	)
	switch {
	case s.Groups != "" && s.GroupsFile != "":
		err = errors.New("GROUPS_FILE is set too; unset one of the two")
	case s.Groups != "":
		doc, err = variableDocument(s.Groups)
	case s.GroupsFile != "":
		source = "GROUPS_FILE"
		doc, err = fileDocument(s.GroupsFile)
	default:
		err = errors.New("not set; bash drops this variable, whose name it owns, so GROUPS=... and export GROUPS=... do nothing there; " + bashRemedy)
	}
	if err == nil {
		err = checkList(doc.root)
	}
	if err != nil {
		found.fault(source, err)
		return nil
	}

	var groups []Group
	parse := bool(s.SyntaxCheck)
	for i, node := range doc.root.Content {
		group, faults := readGroup(resolve(node))
		place := fmt.Sprintf("%s, line %d, %s", source, node.Line, group.Label(i))
		warnings, err := checkGroup(group, doc.damaged, parse)
		if err != nil {
			faults = append(faults, err)
		}
		for _, fault := range faults {
			found.fault(place, fault)
		}
		for _, warning := range warnings {
			found.warn(place, warning)
		}
		parse = parse && !errors.Is(err, query.ErrSlowParse)
		groups = append(groups, group)
	}
	return groups
}

func checkList(root *yaml.Node) error {
	switch {
	case root != nil && root.Kind != yaml.SequenceNode:
		return errors.New("not a list; put the groups at the top level, as in: " + example)
	case root == nil || len(root.Content) == 0:
		return errors.New("the list of groups is empty; add one, as in: " + example)
	}
	return nil
}

// checkGroup judges a group's text. An empty query has been reported by readGroup.
func checkGroup(group Group, damaged, parse bool) (warnings []string, err error) {
	switch {
	case len(group.Query) > query.MaxBytes:
		return nil, fmt.Errorf("the query has %d bytes, over the limit of 16 KiB; shorten it, or use a recording rule", len(group.Query))
	case damaged && strings.ContainsRune(group.Query, utf8.RuneError):
		return nil, errors.New("the query has a byte that is not UTF-8; save the text as UTF-8")
	case parse && group.Query != "":
		warnings, err = query.Check(group.Query)
	}
	if damaged && strings.ContainsRune(group.Header, utf8.RuneError) {
		warnings = append(warnings, "the header has a byte that is not UTF-8, which is served as U+FFFD; save the text as UTF-8")
	}
	return warnings, err
}

// readGroup returns as much of a group as it can read, so that the rest is checked too.
func readGroup(node *yaml.Node) (group Group, faults []error) {
	var header, expr *yaml.Node
	switch {
	case node.Kind == yaml.MappingNode:
		header, expr, faults = readObject(node)
	case node.Kind == yaml.SequenceNode && len(node.Content) == 2:
		header, expr = node.Content[0], node.Content[1]
	case node.Kind == yaml.SequenceNode:
		if len(node.Content) > 0 {
			group.Header, _ = readText(node.Content[0], "header")
		}
		return group, []error{fmt.Errorf("a pair needs 2 items and this has %d; write [header, query], each in quotes", len(node.Content))}
	default:
		return group, []error{errors.New("neither a [header, query] pair nor a {header, query} object; write a list of groups, as in: " + example)}
	}

	var err error
	if group.Header, err = readText(header, "header"); err != nil {
		faults = append(faults, err)
	}
	if group.Query, err = readText(expr, "query"); err != nil {
		faults = append(faults, err)
	} else if strings.TrimSpace(group.Query) == "" {
		group.Query = ""
		faults = append(faults, errors.New("the query is empty; write one, such as avg by (node) (avg_over_time(up[1d]))"))
	}
	return group, faults
}

func readObject(node *yaml.Node) (header, expr *yaml.Node, faults []error) {
	slots := map[string]**yaml.Node{"header": &header, "query": &expr}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := resolve(node.Content[i]).Value
		switch slot := slots[key]; {
		case slot == nil:
			faults = append(faults, fmt.Errorf(`unknown key %s; the keys are "header" and "query"`, safetext.Quote(key)))
		case *slot != nil:
			faults = append(faults, fmt.Errorf("the key %q comes twice; remove one, or start a new group there", key))
		default:
			*slot = node.Content[i+1]
		}
	}
	return header, expr, faults
}

// readText takes a bare YAML word as written, so that a header such as 2024, 1.10 or no stays what it is.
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

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
