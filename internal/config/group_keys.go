package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// groupKeys is a group as it is written. A bare word is text as it stands, so a header such as 1.10 or no does not change.
type groupKeys struct {
	Header        string      `yaml:"header"`
	Query         string      `yaml:"query"`
	Window        window      `yaml:"window"`
	Target        target      `yaml:"target"`
	Current       string      `yaml:"current"`
	RetireAfter   retireAfter `yaml:"retireAfter"`
	Title         string      `yaml:"title"`
	Description   string      `yaml:"description"`
	AffectsStatus toggle      `yaml:"affectsStatus"`
	MinOutage     minOutage   `yaml:"minOutage"`
	Rows          []yaml.Node `yaml:"rows"` // of rowKeys
}

type rowKeys struct {
	Name        string `yaml:"name"`
	Title       string `yaml:"title"`
	Description string `yaml:"description"`
	Link        link   `yaml:"link"`
	Target      target `yaml:"target"`
	Hide        toggle `yaml:"hide"`
}

func defaultGroupKeys() groupKeys {
	return groupKeys{
		Window:        window(5 * time.Minute),
		Target:        0.999,
		RetireAfter:   retireAfter(24 * time.Hour),
		AffectsStatus: true,
	}
}

// readGroup reads one group. Even with faults it returns what it could read, so that the query is still checked.
func readGroup(node *yaml.Node, faults *lineFaults) Group {
	mapping, err := asMapping(resolve(node))
	if err != nil {
		faults.add(node.Line, err)
		var group Group
		items := resolve(node).Content
		if len(items) > 0 {
			group.Header = items[0].Value // to name it in the message
		}
		return group
	}
	keys := defaultGroupKeys()
	entry := decode(mapping, &keys, faults)
	entry.require("query")
	entry.requireEvenEmpty("header")
	entry.forbidEmpty("window", "target", "current", "retireAfter")

	return Group{
		GroupID: snapshot.GroupID{Header: keys.Header},
		Query:   keys.Query,
		Page: PageGroup{
			Window:      time.Duration(keys.Window),
			Target:      float64(keys.Target),
			RetireAfter: time.Duration(keys.RetireAfter),
			Current:     keys.Current,
			Display: status.Display{
				Title:        strings.TrimSpace(keys.Title),
				Description:  strings.TrimSpace(keys.Description),
				IsBackground: !bool(keys.AffectsStatus),
				MinOutage:    time.Duration(keys.MinOutage),
				Rows:         readListings(keys.Rows, faults),
			},
		},
	}
}

// asMapping writes a [header, query] pair as the object that it is short for.
func asMapping(node *yaml.Node) (*yaml.Node, error) {
	switch {
	case node.Kind == yaml.MappingNode:
		return node, nil
	case node.Kind != yaml.SequenceNode:
		return nil, errors.New("neither a [header, query] pair nor a {header, query} object; write a list of groups, as in: " + groupsExample)
	case len(node.Content) != 2:
		return nil, fmt.Errorf("a pair needs 2 items and this has %d; write [header, query], each in quotes", len(node.Content))
	}
	header := &yaml.Node{Kind: yaml.ScalarNode, Value: "header"}
	query := &yaml.Node{Kind: yaml.ScalarNode, Value: "query"}
	content := []*yaml.Node{header, node.Content[0], query, node.Content[1]}
	return &yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: content}, nil
}

// readListings reads the listed rows. Names that differ only in a secret are one row, which is hidden if any of them is.
func readListings(rows []yaml.Node, faults *lineFaults) (listings []status.Listing) {
	lines := map[string]int{}  // by the name as written
	places := map[string]int{} // by the masked name
	for _, node := range rows {
		var keys rowKeys
		row := decode(&node, &keys, faults)
		row.require("name")
		row.forbidEmpty("target")
		if line, isRepeat := lines[keys.Name]; isRepeat && keys.Name != "" {
			row.refuse("name", keys.Name, fmt.Sprintf("is listed on line %d too; remove one of them", line))
		}
		lines[keys.Name] = node.Line

		listing := status.Listing{
			Name:        safetext.MaskSecrets(keys.Name),
			Title:       strings.TrimSpace(keys.Title),
			Description: strings.TrimSpace(keys.Description),
			Link:        string(keys.Link),
			Target:      float64(keys.Target),
			Hide:        bool(keys.Hide),
		}
		if i, isListed := places[listing.Name]; isListed {
			listings[i].Hide = listings[i].Hide || listing.Hide
			continue
		}
		places[listing.Name] = len(listings)
		listings = append(listings, listing)
	}
	return listings
}

type window time.Duration

func (w *window) UnmarshalText(text []byte) error {
	length, _ := parseLength(text)
	isWholeSeconds := length >= time.Second && length%time.Second == 0
	if !isWholeSeconds || 24*time.Hour%length != 0 {
		return badValue(text, "is not a length that divides a day; write one such as 1m, 5m or 1h")
	}
	*w = window(length)
	return nil
}

type retireAfter time.Duration

func (r *retireAfter) UnmarshalText(text []byte) error {
	length, _ := parseLength(text)
	if length < time.Minute {
		return badValue(text, "is not a length of a minute or more; write one such as 30m, 24h or 7d")
	}
	*r = retireAfter(length)
	return nil
}

type minOutage time.Duration

func (m *minOutage) UnmarshalText(text []byte) error {
	length, ok := parseLength(text)
	if !ok || length < 0 {
		return badValue(text, "is not a length; write one such as 90s, 2m or 1h")
	}
	*m = minOutage(length)
	return nil
}

// parseLength reads a length as Go writes it, such as 1.5h, or as Prometheus does, such as 1w.
func parseLength(text []byte) (_ time.Duration, ok bool) {
	length, err := time.ParseDuration(string(text))
	withDays, errWithDays := model.ParseDuration(string(text))
	return cmp.Or(length, time.Duration(withDays)), err == nil || errWithDays == nil
}

type target float64

func (t *target) UnmarshalText(text []byte) error {
	share, _ := strconv.ParseFloat(string(text), 64)
	isShare := share > 0 && share <= 1
	if !isShare {
		return badValue(text, "is not a number above 0 and up to 1; write 0.999 for 99.9%")
	}
	*t = target(share)
	return nil
}

type link string

func (l *link) UnmarshalText(text []byte) error {
	address := strings.TrimSpace(string(text))
	fault := linkFault(address)
	if address != "" && fault != "" {
		return badValue(text, fault)
	}
	*l = link(address)
	return nil
}
