package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	groupsExample = `[["Nodes", "avg by (node) (avg_over_time(up[1d]))"]]`
	bashRemedy    = `type env GROUPS='` + groupsExample + `' cluster-health-api, or set GROUPS_FILE to a JSON or YAML file`
)

// Group is a header, and the query whose series become its rows. Both are exactly as the operator wrote them.
type Group struct {
	snapshot.GroupID
	Query string
	Page  PageGroup
	// Review is what was found in Query when it was loaded. It is nil if QUERY_SYNTAX_CHECK forbids parsing it.
	Review *lint.Review
}

// PageGroup holds a group's settings for the status page.
type PageGroup struct {
	Window      time.Duration // a whole number of seconds that divides a day
	Target      float64
	RetireAfter time.Duration
	Current     string // the operator's own query for states and outages, if any
	Display     status.Display
}

// IsShortenable reports whether the group's query is known to hold for a part of a day too.
func (g Group) IsShortenable() bool {
	return g.Review != nil && query.CheckShortenable(g.Review.Query.Expr) == nil
}

// loadGroups reads and checks the groups, from GROUPS or from GROUPS_FILE.
func loadGroups(s settings, found *findings) (groups []Group) {
	source := "GROUPS"
	if s.Groups == "" && s.GroupsFile != "" {
		source = "GROUPS_FILE"
	}
	doc, err := groupsDocument(s)
	if err == nil {
		err = checkList(doc.root)
	}
	if err != nil {
		found.fault(source, err)
		return nil
	}

	hasPage := bool(s.StatusPage)
	checker := queryChecker{found: found, isDamaged: doc.isDamaged, mayParse: bool(s.SyntaxCheck)}
	headers := map[string]bool{}
	for i, node := range doc.root.Content {
		var faults lineFaults
		group := readGroup(node, &faults)
		group.Position = i + 1
		placeAt := func(line int) string { return fmt.Sprintf("%s, line %d, %s", source, line, group.Label()) }
		place := placeAt(node.Line)

		faultsBefore := len(found.faults)
		for _, fault := range faults {
			found.fault(placeAt(fault.line), fault.err)
		}
		needsShortening := hasPage && group.Page.Current == ""
		group.Review = checker.check(place, group.Query, group.Position, func() (lint.Review, error) {
			return lint.Check(group.Query, group.Header, needsShortening)
		})
		checker.check(place+`, key "current"`, group.Page.Current, 0, func() (lint.Review, error) {
			return lint.CheckCurrent(group.Page.Current, group.Page.Window)
		})
		if line := doc.damagedLine(node); line > 0 {
			found.warn(placeAt(line), damageWarning)
		}

		isSound := len(found.faults) == faultsBefore
		if hasPage && isSound {
			if headers[group.Header] {
				found.fault(place, errors.New("an earlier group has this header, and the status page finds a group by it; rename one of them"))
			}
			headers[group.Header] = true
			if group.Review == nil && needsShortening {
				found.warn(place, lint.HistoryAlone(errors.New("it was not parsed (QUERY_SYNTAX_CHECK)")).String())
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func groupsDocument(s settings) (document, error) {
	switch {
	case s.Groups != "" && s.GroupsFile != "":
		return document{}, errors.New("GROUPS_FILE is set too; unset one of the two")
	case s.Groups != "":
		return parseGroupsVariable(s.Groups)
	case s.GroupsFile == "":
		return document{}, errors.New("not set; bash drops this variable, whose name it owns, so GROUPS=... and export GROUPS=... do nothing there; " + bashRemedy)
	}
	data, err := readFile(s.GroupsFile, "JSON or YAML")
	if err != nil {
		return document{}, err
	}
	return parseDocument(data)
}

// parseGroupsVariable takes only JSON. As YAML, a value whose quotes a shell has eaten could load, and mean something else.
func parseGroupsVariable(value string) (document, error) {
	text, _, _ := decodeText([]byte(value)) // A variable cannot hold a zero byte.
	err := checkJSON(text)
	switch {
	case strings.Trim(text, "0123456789") == "":
		return document{}, errors.New("holds a number, which is what $GROUPS gives in bash; " + bashRemedy)
	case strings.HasPrefix(text, "'"):
		return document{}, errors.New("starts with a quote, which was taken as part of the value; remove the quotes around it")
	case err != nil:
		return document{}, fmt.Errorf(`not JSON (%w); write a list such as %s, with \" for each quote in a query`, err, groupsExample)
	}
	return parseDocument([]byte(value))
}

func checkList(root *yaml.Node) error {
	switch {
	case root != nil && root.Kind != yaml.SequenceNode:
		return errors.New("not a list; put the groups at the top level, as in: " + groupsExample)
	case root == nil || len(root.Content) == 0:
		return errors.New("the list of groups is empty; add one, as in: " + groupsExample)
	}
	return nil
}

// queryChecker checks queries, and adds what is wrong with them to found.
type queryChecker struct {
	found     *findings
	isDamaged bool // the document had bytes that are not UTF-8
	mayParse  bool // false if QUERY_SYNTAX_CHECK is off, or once a query has been too slow to parse
}

// check checks a query's size and encoding, and then returns what parse finds, or nil if it may not be parsed.
// group is as in Warning. It skips an empty query, which readGroup deals with.
func (c *queryChecker) check(place, text string, group int, parse func() (lint.Review, error)) *lint.Review {
	switch {
	case len(text) > query.MaxBytes:
		c.found.fault(place, fmt.Errorf("the query has %d bytes, over the limit of 16 KiB; shorten it, or use a recording rule", len(text)))
		return nil
	case c.isDamaged && strings.ContainsRune(text, utf8.RuneError):
		c.found.fault(place, errors.New("the query has a byte that is not UTF-8; save the text as UTF-8"))
		return nil
	case !c.mayParse || strings.TrimSpace(text) == "":
		return nil
	}

	review, err := parse()
	c.mayParse = !errors.Is(err, query.ErrSlowParse)
	if err != nil {
		c.found.fault(place, errors.New(lint.WithTry(err.Error(), review.Try)))
		return nil
	}
	for i, finding := range review.Findings {
		warning := Warning{Text: place + ": " + finding.String()}
		if i == len(review.Findings)-1 {
			warning.Try = review.Try
			warning.Group = group
		}
		c.found.warnings = append(c.found.warnings, warning)
	}
	return &review
}
