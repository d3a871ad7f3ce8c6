package atlassian

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// importer turns an export into notices.
type importer struct {
	*Export
	directory notices.Directory
	unmatched map[string]int // how many notices or subscribers each component is in, by its name
	warnings  []string
}

func newImporter(e *Export, directory notices.Directory) *importer {
	im := &importer{Export: e, directory: slices.Clone(directory), unmatched: map[string]int{}}
	for i := range im.directory {
		im.directory[i].Unlisted = map[string]bool{} // The store is not asked, so only a listed row can match.
	}
	return im
}

// remedy says what to do about a component that matches no row.
func (im *importer) remedy() string {
	if im.directory == nil {
		return "set GROUPS_FILE, and import again"
	}
	return "list a row with that title in the groups, and import again"
}

// Drafts returns the export's incidents and maintenance, newest first, and what it could not carry over.
func (e *Export) Drafts(directory notices.Directory) (drafts []notices.Draft, warnings []string) {
	im := newImporter(e, directory)
	start := func(item exported) time.Time { return firstOf(item.ScheduledFor, item.StartedAt, item.CreatedAt) }
	newestFirst := func(a, b exported) int { return cmp.Or(start(b).Compare(start(a)), cmp.Compare(a.ID, b.ID)) }
	for _, item := range slices.SortedFunc(maps.Values(e.incidents), newestFirst) {
		drafts = append(drafts, im.draft(item))
	}
	for _, name := range slices.Sorted(maps.Keys(im.unmatched)) {
		im.warnings = append(im.warnings, fmt.Sprintf("the component %s, in %s, matches no single row or group, so it is named but changes no figure; %s",
			safetext.Quote(name), format.PlainCount(im.unmatched[name], "notice"), im.remedy()))
	}
	return drafts, im.warnings
}

func (im *importer) draft(item exported) notices.Draft {
	draft := notices.Draft{ID: item.ID, Title: item.Name, Affects: im.targets(item)}
	isMaintenance := !item.ScheduledFor.IsZero()
	if isMaintenance {
		draft.Maintenance = &notices.DraftMaintenance{Start: utc(item.ScheduledFor), End: utc(item.ScheduledUntil)}
		if !item.ScheduledUntil.After(item.ScheduledFor) { // It has no length there.
			draft.Maintenance.End = utc(item.ScheduledFor.Add(time.Second))
		}
	} else if item.Impact != "maintenance" {
		draft.Impact = cmp.Or(item.Impact, item.Override, notices.None.String())
	}
	if isMaintenance && draft.Affects == nil {
		im.warnings = append(im.warnings, fmt.Sprintf("notice %s: it lists no component, so its time is left out of the figures of every row; give it affects if that is wrong", safetext.Quote(item.ID)))
	}
	updates := item.wholeUpdates(isMaintenance)
	for _, update := range im.withPostmortem(item, updates) {
		draft.Updates = append(draft.Updates, notices.DraftUpdate{
			ID:      update.ID,
			At:      utc(update.at()),
			Status:  statusFor(update.Status, isMaintenance),
			Text:    lineBreak.ReplaceAllString(strings.TrimSpace(update.Body), "\n"),
			IsQuiet: true, // Statuspage has told of it.
		})
	}
	return draft
}

// wholeUpdates returns the updates, oldest first, so that they begin and end as the incident does. Statuspage lets the two differ.
func (item exported) wholeUpdates(isMaintenance bool) []exportedUpdate {
	updates := slices.Clone(item.Updates)
	slices.Reverse(updates) // They come newest first, which decides between two with one time.
	slices.SortStableFunc(updates, func(a, b exportedUpdate) int { return a.CreatedAt.Compare(b.CreatedAt) })
	var last time.Time
	hasBegun := false
	for i, update := range updates {
		last = latest(last, update.at())
		if isOver(update.Status) {
			updates[i].DisplayAt = last
		}
		hasBegun = hasBegun || update.Status == notices.InProgress.String() || !last.Before(item.ScheduledFor)
		if !hasBegun && update.Status == notices.Completed.String() { // That is how it is called off there.
			updates[i].Status = notices.Cancelled.String()
		}
	}
	if len(updates) == 0 || isOver(item.Status) && !isOver(updates[len(updates)-1].Status) {
		at := firstOf(item.ResolvedAt, item.UpdatedAt, item.CreatedAt)
		updates = append(updates, exportedUpdate{ID: "last", Status: item.Status, CreatedAt: latest(at, last)})
	}
	isBackfilled := !isMaintenance && isOver(updates[0].Status) && !item.StartedAt.IsZero()
	if isBackfilled && updates[0].at().Sub(item.StartedAt) >= time.Minute {
		updates = slices.Insert(updates, 0, exportedUpdate{ID: "first", Status: notices.Investigating.String(), CreatedAt: item.StartedAt})
	}
	slices.SortStableFunc(updates, func(a, b exportedUpdate) int { return a.at().Compare(b.at()) })
	return updates
}

// lineBreak matches Windows' line ends, and the one tag that people often write there. Ours would show it as text.
var lineBreak = regexp.MustCompile(`(?i)<br ?/?>(\r?\n)?|\r\n`)

// withPostmortem adds the postmortem to some updates, unless they have it, or it has never been published.
func (im *importer) withPostmortem(item exported, updates []exportedUpdate) []exportedUpdate {
	const status = "postmortem"
	hasIt := func(u exportedUpdate) bool { return u.Status == status && u.Body != "" }
	if item.Postmortem == "" || slices.ContainsFunc(updates, hasIt) {
		return updates
	}
	if item.PostmortemAt.Kind() == 'n' && item.Status != status {
		im.warnings = append(im.warnings, fmt.Sprintf("notice %s: its postmortem was never published, so it is left out; add it as an update if it may be public", safetext.Quote(item.ID)))
		return updates
	}
	var published time.Time
	_ = json.Unmarshal(item.PostmortemAt, &published) // With none, it follows the last update.
	at := latest(published, updates[len(updates)-1].at())
	return append(updates, exportedUpdate{ID: status, Status: status, Body: item.Postmortem, CreatedAt: at})
}

// targets returns the rows of the components that an incident or any of its updates lists.
func (im *importer) targets(item exported) (written []notices.DraftTarget) {
	components := map[string]exportedComponent{}
	for _, update := range item.Updates {
		for _, affected := range update.Affected {
			components[affected.Code] = cmp.Or(im.components[affected.Code], exportedComponent{Name: affected.Name})
		}
	}
	for _, c := range item.Components {
		components[c.ID] = cmp.Or(im.components[c.ID], exportedComponent{Name: c.ID})
	}
	var all []notices.Target
	for _, id := range slices.Sorted(maps.Keys(components)) {
		rows, _ := im.match(components[id])
		all = append(all, rows...)
	}
	slices.SortFunc(all, func(a, b notices.Target) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	for _, target := range slices.Compact(all) {
		written = append(written, target.Draft())
	}
	return written
}

// match returns the rows of a component. One that matches none becomes a group that the page does not have.
// To leave it out would make its maintenance that of the whole page.
func (im *importer) match(c exportedComponent) (_ []notices.Target, isMatched bool) {
	parent := im.components[c.GroupID].Name
	candidates := []notices.DraftTarget{{Name: &c.Name}}
	if parent != "" {
		candidates = slices.Insert(candidates, 0, notices.DraftTarget{Group: &parent, Name: &c.Name})
	}
	group, name, isQualified := strings.Cut(c.Name, " - ") // as an update names a component in a group
	if isQualified {
		candidates = append(candidates, notices.DraftTarget{Group: &group, Name: &name})
	}
	for _, candidate := range candidates {
		found, fault := im.directory.Match(candidate)
		if fault.Cause == "" {
			return found, true
		}
	}
	im.unmatched[c.Name]++
	return []notices.Target{{Group: c.Name}}, false
}

func (u exportedUpdate) at() time.Time { return firstOf(u.DisplayAt, u.CreatedAt) }

func isOver(status string) bool {
	known, err := notices.Named(status, notices.MaintenanceStatuses())
	return err == nil && known.IsOver()
}

// statusFor returns a status that the kind of notice takes. Statuspage has incidents with those of maintenance.
func statusFor(status string, isMaintenance bool) string {
	_, err := notices.Named(status, notices.IncidentStatuses())
	switch {
	case isMaintenance || err == nil:
		return status
	case isOver(status):
		return notices.Resolved.String()
	}
	return notices.Monitoring.String()
}

// firstOf returns the first time that is not zero.
func firstOf(times ...time.Time) time.Time {
	for _, at := range times {
		if !at.IsZero() {
			return at
		}
	}
	return time.Time{}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func utc(at time.Time) string { return format.RFC3339(at.Unix()) }
