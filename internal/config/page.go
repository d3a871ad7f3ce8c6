package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cluster-health/cluster-health/internal/query"
)

const (
	defaultWindow = 5 * time.Minute
	defaultTarget = 0.999
)

// Page holds the settings of the status page.
type Page struct {
	Title   string
	Refresh time.Duration
}

// PageGroup holds a group's settings for the status page. Its queries are derived only when the page is on.
type PageGroup struct {
	Window  time.Duration // a whole number of seconds that divides a day
	Target  float64
	Today   string // the group's own query, if it is also right for a day that is not over; else empty
	Current string // the query for states and outages; empty if there is none
}

// loadPage returns the settings of the status page, or nil if it is off.
func loadPage(s settings) *Page {
	if !s.StatusPage {
		return nil
	}
	return &Page{Title: strings.ToValidUTF8(s.PageTitle, "\ufffd"), Refresh: seconds(s.StatusRefresh)}
}

// readPageKeys reads the optional keys of a group object.
func readPageKeys(values map[string]*yaml.Node) (group PageGroup, faults []error) {
	group = PageGroup{Window: defaultWindow, Target: defaultTarget}
	if node := values["window"]; node != nil {
		text := resolve(node).Value
		group.Window, _ = time.ParseDuration(text)
		if text == "1d" {
			group.Window = 24 * time.Hour
		}
		if group.Window < time.Second || group.Window%time.Second != 0 || 24*time.Hour%group.Window != 0 {
			faults = append(faults, fmt.Errorf("the window: %w", badValue([]byte(text), "is not a length that divides a day; write one such as 1m, 5m or 1h")))
		}
	}
	if node := values["target"]; node != nil {
		text := resolve(node).Value
		group.Target, _ = strconv.ParseFloat(text, 64)
		if isShare := group.Target > 0 && group.Target <= 1; !isShare {
			faults = append(faults, fmt.Errorf("the target: %w", badValue([]byte(text), "is not a number above 0 and up to 1; write 0.999 for 99.9%")))
		}
	}
	if node := values["current"]; node != nil {
		var err error
		if group.Current, err = readText(node, "current query"); err != nil {
			faults = append(faults, err)
		} else if strings.TrimSpace(group.Current) == "" {
			group.Current = ""
			faults = append(faults, errors.New("the current query is empty; write one, or remove the key"))
		}
	}
	return group, faults
}

// deriveQueries fills in the status page's queries from the group's own. A current query that the operator
// wrote is kept. If the group is left with none, it returns a warning that says why.
func (g *Group) deriveQueries(parse bool) (warning string) {
	shortened, err := "", errors.New("it was not parsed (QUERY_SYNTAX_CHECK)")
	if parse {
		shortened, err = query.WithWindow(g.Query, g.Page.Window)
	}
	if err == nil {
		g.Page.Today, g.Page.Current = g.Query, cmp.Or(g.Page.Current, shortened)
	}
	if g.Page.Current == "" {
		return fmt.Sprintf("the status page shows history alone, as the query does not hold for a part of a day: %v; "+
			`use avg_over_time(metric[1d]) or a ratio of like sums, or give the group a "current" query`, err)
	}
	return ""
}
