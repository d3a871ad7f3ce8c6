package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

const (
	example    = `[["Nodes", "avg by (node) (avg_over_time(up[1d]))"]]`
	bashRemedy = `type env GROUPS='` + example + `' cluster-health-api, or set GROUPS_FILE to a JSON or YAML file`
)

// Group is a header, and the query whose series become its rows. Both are exactly as the operator wrote them.
type Group struct {
	history.GroupID
	Query string
	Page  PageGroup
	// Report is what was found in Query at start. It is nil if QUERY_SYNTAX_CHECK forbids parsing it.
	Report *advice.Report
}

// IsShortenable reports whether the group's query is known to hold for a part of a day too.
func (g Group) IsShortenable() bool { return g.Report != nil && g.Report.IsShortenable }

// Subject returns the group's query, with what advice about it must know.
func (g Group) Subject(hasPage bool) advice.Query {
	return advice.Query{Text: g.Query, Header: g.Header, NeedsShortening: hasPage && g.Page.Current == ""}
}

// loadGroups reads and checks the groups, from GROUPS or from GROUPS_FILE.
func loadGroups(s settings, found *findings) (groups []Group) {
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

	checker := queryChecker{found: found, damaged: doc.damaged, parse: bool(s.SyntaxCheck)}
	headers := map[string]bool{}
	for i, node := range doc.root.Content {
		group, faults := readGroup(resolve(node), i+1)
		place := fmt.Sprintf("%s, line %d, %s", source, node.Line, group.Label())
		faultsBefore := len(found.faults)
		for _, fault := range faults {
			found.fault(place, fault)
		}
		subject := group.Subject(bool(s.StatusPage))
		group.Report = checker.check(place, group.Query, func() (advice.Report, error) { return advice.Check(subject) })
		checker.check(place+`, key "current"`, group.Page.Current, func() (advice.Report, error) {
			return advice.CheckCurrent(group.Page.Current, group.Page.Window)
		})
		if doc.damaged && strings.ContainsRune(group.Header, utf8.RuneError) {
			found.warn(place, "the header has a byte that is not UTF-8, which is served as U+FFFD; save the text as UTF-8")
		}
		if bool(s.StatusPage) && len(found.faults) == faultsBefore {
			if headers[group.Header] {
				found.fault(place, errors.New("an earlier group has this header, and the status page finds a group by it; rename one of them"))
			}
			headers[group.Header] = true
			if group.Report == nil && subject.NeedsShortening {
				found.warn(place, advice.HistoryAlone(errors.New("it was not parsed (QUERY_SYNTAX_CHECK)"), false))
			}
		}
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

// queryChecker checks queries, and adds what is wrong with them to found.
type queryChecker struct {
	found   *findings
	damaged bool // the document had bytes that are not UTF-8
	parse   bool // false if QUERY_SYNTAX_CHECK is off, or once a query has been too slow to parse
}

// check checks a query's size and encoding, and then returns what review finds, or nil if it may not be parsed.
// It skips an empty query, which readGroup deals with.
func (c *queryChecker) check(place, text string, review func() (advice.Report, error)) *advice.Report {
	switch {
	case len(text) > query.MaxBytes:
		c.found.fault(place, fmt.Errorf("the query has %d bytes, over the limit of 16 KiB; shorten it, or use a recording rule", len(text)))
	case c.damaged && strings.ContainsRune(text, utf8.RuneError):
		c.found.fault(place, errors.New("the query has a byte that is not UTF-8; save the text as UTF-8"))
	case c.parse && text != "":
		report, err := review()
		if c.parse = !errors.Is(err, query.ErrSlowParse); err != nil {
			c.found.fault(place, errors.New(advice.WithTry(err.Error(), report.Try)))
		}
		for _, warning := range advice.LastWithTry(report.Warnings, report.Try) {
			c.found.warn(place, warning)
		}
		return &report
	}
	return nil
}

// readGroup reads one group. Even with faults it returns what it could read, so that the query is still checked.
func readGroup(node *yaml.Node, position int) (group Group, faults []error) {
	group.Position = position
	var values map[string]*yaml.Node
	switch {
	case node.Kind == yaml.MappingNode:
		values, faults = readObject(node)
	case node.Kind == yaml.SequenceNode && len(node.Content) == 2:
		values = map[string]*yaml.Node{"header": node.Content[0], "query": node.Content[1]}
	case node.Kind == yaml.SequenceNode:
		if len(node.Content) > 0 {
			group.Header, _ = readText(node.Content[0], "header")
		}
		return group, []error{fmt.Errorf("a pair needs 2 items and this has %d; write [header, query], each in quotes", len(node.Content))}
	default:
		return group, []error{errors.New("neither a [header, query] pair nor a {header, query} object; write a list of groups, as in: " + example)}
	}

	var err error
	if group.Header, err = readText(values["header"], "header"); err != nil {
		faults = append(faults, err)
	}
	if group.Query, err = readText(values["query"], "query"); err != nil {
		faults = append(faults, err)
	} else if strings.TrimSpace(group.Query) == "" {
		group.Query = ""
		faults = append(faults, errors.New("the query is empty; write one, such as avg by (node) (avg_over_time(up[1d]))"))
	}
	var pageFaults []error
	group.Page, pageFaults = readPageKeys(values)
	return group, append(faults, pageFaults...)
}

func readObject(node *yaml.Node) (values map[string]*yaml.Node, faults []error) {
	values = map[string]*yaml.Node{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		switch key := resolve(node.Content[i]).Value; {
		case !slices.Contains([]string{"header", "query", "window", "target", "current", "retireAfter"}, key):
			faults = append(faults, fmt.Errorf(`unknown key %s; the keys are "header" and "query", `+
				`and for the status page "window", "target", "current" and "retireAfter"`, safetext.Quote(key)))
		case values[key] != nil:
			faults = append(faults, fmt.Errorf("the key %q comes twice; remove one, or start a new group there", key))
		default:
			values[key] = node.Content[i+1]
		}
	}
	return values, faults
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
