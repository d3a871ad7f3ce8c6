package desk

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	recentSecs     = 7 * snapshot.DaySecs
	togetherSecs   = 5 * 60 // Outages of a group that begin so close together are one suggestion.
	maxSuggestions = 10
	// maxLinkBytes keeps an address within what proxies take.
	maxLinkBytes = 6000
)

// suggestion is some outages of a group that no notice covers.
type suggestion struct {
	timeline.Period
	Group     string // its title
	IsOpen    bool
	IsMajor   bool
	IsExcused bool // none of them counts for the headline

	isBackground bool
	header       string
	titles       map[string]string // of its rows, by name
}

// uncovered returns the open and the recent outages that no notice covers: what counts for the headline first, and of that the open.
func uncovered(overview *status.Overview) (all []suggestion) {
	since := overview.GeneratedAt.Unix() - recentSecs
	for _, group := range overview.Groups {
		first := len(all)
		for _, outage := range slices.Backward(group.Outages.List) {
			isRecent := outage.Open || outage.To > since
			if !isRecent || isCovered(overview, outage) {
				continue
			}
			if len(all) == first || outage.From > all[len(all)-1].From+togetherSecs {
				all = append(all, suggestion{
					Period:       outage.Period,
					Group:        group.Title(),
					IsExcused:    true,
					isBackground: group.Display.IsBackground,
					header:       group.Header,
					titles:       map[string]string{},
				})
			}
			all[len(all)-1].add(outage)
		}
	}
	rank := func(s suggestion) []int64 {
		oneIf := map[bool]int64{true: 1}
		return []int64{oneIf[s.IsExcused], oneIf[!s.IsOpen], -s.From}
	}
	slices.SortStableFunc(all, func(a, b suggestion) int { return slices.Compare(rank(a), rank(b)) })
	return all
}

// isCovered reports whether a notice tells of an outage. One that is over does not tell of an outage that goes on.
func isCovered(overview *status.Overview, outage status.Outage) bool {
	if outage.Open {
		now := overview.GeneratedAt.Unix()
		outage.Period = timeline.Period{From: now - 1, To: now + 1}
	}
	return outage.IsPlanned() && !outage.Open || len(overview.NoticesOn(outage)) > 0
}

func (s *suggestion) add(outage status.Outage) {
	s.To = max(s.To, outage.To)
	s.IsOpen = s.IsOpen || outage.Open
	s.IsMajor = s.IsMajor || outage.IsMajor()
	s.IsExcused = s.IsExcused && outage.IsExcused
	s.titles[outage.Name] = outage.Title
}

// Rows returns the titles of a few rows, or else their number.
func (s suggestion) Rows() string {
	const few = 3
	if len(s.titles) > few {
		return format.Count(len(s.titles), "row")
	}
	return strings.Join(slices.SortedFunc(maps.Values(s.titles), format.CompareNames), ", ")
}

// subject returns what a title calls the rows.
func (s suggestion) subject() string {
	if len(s.titles) == 1 {
		return s.Rows()
	}
	return cmp.Or(s.Group, s.Rows())
}

// Incident returns the address of the form for an incident, filled in.
func (s suggestion) Incident() string {
	values := url.Values{
		"kind":   {"incident"},
		"title":  {"Errors on " + s.subject()},
		"impact": {notices.Minor.String()},
		"at":     {inZone(s.From, time.UTC)},
	}
	if s.IsMajor {
		values.Set("title", "Outage of "+s.subject())
		values.Set("impact", notices.Major.String())
	}
	if s.isBackground { // Its outages do not raise the headline, so one tap must not either.
		values.Set("impact", notices.None.String())
	}
	if !s.IsOpen {
		values.Set("ended", inZone(s.To, time.UTC))
	}
	return s.link(values)
}

// FalseAlarm returns that of the form which disregards the outages.
func (s suggestion) FalseAlarm() string {
	values := url.Values{
		"kind":            {"disregard"},
		"title":           {"False alarm: " + s.subject()},
		"disregard.start": {inZone(s.From, time.UTC)},
		"disregard.end":   {inZone(s.To, time.UTC)},
	}
	if s.IsOpen {
		const timeToMend = 3600
		values.Set("disregard.end", inZone(s.To+timeToMend, time.UTC))
	}
	return s.link(values)
}

// link returns the address of a form with the suggestion's rows. If they do not fit in that, it names the suggestion, for rowsOf.
func (s suggestion) link(values url.Values) string {
	values["affects"] = s.targets()
	if len(values.Encode()) > maxLinkBytes {
		values.Set("affects", s.wholeGroup())
		values.Set("together", format.RFC3339(s.From))
	}
	return "form?" + values.Encode()
}

func (s suggestion) wholeGroup() string { return html.TargetValue(notices.Target{Group: s.header}) }

func (s suggestion) targets() (values []string) {
	for _, name := range slices.Sorted(maps.Keys(s.titles)) {
		values = append(values, html.TargetValue(notices.Target{Group: s.header, Name: name}))
	}
	return values
}

// rowsOf returns the rows that a link had no room for, unless they are more than a notice may name.
func rowsOf(overview *status.Overview, link url.Values) []string {
	for _, s := range uncovered(overview) {
		isIt := s.wholeGroup() == link.Get("affects") && format.RFC3339(s.From) == link.Get("together")
		if isIt && len(s.titles) <= maxTargets {
			return s.targets()
		}
	}
	return link["affects"]
}
