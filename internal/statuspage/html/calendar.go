package html

import (
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

// cell is one place in a calendar. It has no number outside the month, and no bar outside the history.
type cell struct {
	number string
	bar    *bar
}

// weeksOf returns the weeks of a month that have any of some bars, which begin at start. Each week begins on a Monday.
func weeksOf(month sla.Term, start int64, bars []bar) (cells []cell) {
	const week = 7
	all := make([]cell, (time.Unix(month.From, 0).UTC().Weekday()+week-time.Monday)%week)
	for at := month.From; at < month.To; at += snapshot.DaySecs {
		one := cell{number: strconv.FormatInt((at-month.From)/snapshot.DaySecs+1, 10)}
		day := int((at - start) / snapshot.DaySecs)
		if day >= 0 && day < len(bars) {
			one.bar = &bars[day]
		}
		all = append(all, one)
	}
	for days := range slices.Chunk(all, week) {
		if slices.ContainsFunc(days, func(c cell) bool { return c.bar != nil }) {
			cells = append(cells, days...)
		}
	}
	return cells
}

// calendar writes cells that lead to their days on a page. Like barLinks, it bypasses the template.
func (s Site) calendar(cells []cell, page string) template.HTML {
	if cells == nil {
		return ""
	}
	parts := []string{`<div class="calendar">`}
	for _, name := range s.ShortWeekdays() {
		parts = append(parts, "<small>", name, "</small>")
	}
	start := dayLinkStart(page)
	for _, c := range cells {
		if c.bar == nil {
			parts = append(parts, "<span>", c.number, "</span>")
			continue
		}
		b := c.bar
		tip := b.Name + ": " + b.Summary
		parts = append(parts, start, b.Date, `" title="`, tip, `" aria-label="`, tip, b.endOfTag(), c.number, `<i class="`, b.Class, `"></i></a>`)
	}
	return template.HTML(strings.Join(append(parts, "</div>"), ""))
}
