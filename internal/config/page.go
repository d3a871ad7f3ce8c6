package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
)

const (
	defaultWindow      = 5 * time.Minute
	defaultTarget      = 0.999
	defaultRetireAfter = 24 * time.Hour
)

// Page holds the settings of the status page.
type Page struct {
	Title   string
	Refresh time.Duration
}

// PageGroup holds a group's settings for the status page.
type PageGroup struct {
	Window      time.Duration // a whole number of seconds that divides a day
	Target      float64
	RetireAfter time.Duration
	Current     string // the operator's own query for states and outages, if any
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
	group = PageGroup{Window: defaultWindow, Target: defaultTarget, RetireAfter: defaultRetireAfter}
	if node := values["window"]; node != nil {
		text := resolve(node).Value
		if group.Window = readLength(text); group.Window < time.Second || group.Window%time.Second != 0 || 24*time.Hour%group.Window != 0 {
			faults = append(faults, fmt.Errorf("the window: %w", badValue([]byte(text), "is not a length that divides a day; write one such as 1m, 5m or 1h")))
		}
	}
	if node := values["retireAfter"]; node != nil {
		text := resolve(node).Value
		if group.RetireAfter = readLength(text); group.RetireAfter < time.Minute {
			faults = append(faults, fmt.Errorf("retireAfter: %w", badValue([]byte(text), "is not a length of a minute or more; write one such as 30m, 24h or 7d")))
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

// readLength reads a length as Go writes it, such as 1.5h, or as Prometheus does, such as 1w. It returns 0 for any other text.
func readLength(text string) time.Duration {
	length, _ := time.ParseDuration(text)
	withDays, _ := model.ParseDuration(text)
	return cmp.Or(length, time.Duration(withDays))
}
