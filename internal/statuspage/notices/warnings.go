package notices

import (
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Warnings returns what is amiss with a valid notice at a time.
// Rows come and go, so one that was over before since may name a row that is no longer known.
func (d Directory) Warnings(notice Notice, since, now int64) (warnings []string) {
	for _, slip := range notice.Slips(Notice{}, now) {
		warnings = append(warnings, slip.Cause)
	}
	isOld := false
	for _, post := range BoardAt([]Notice{notice}, now, now).Posts {
		isOld = post.Extent().To < since && notice.NextPeriods(now, 1) == nil
		warnings = append(warnings, post.reminders(now)...)
	}
	warnings = append(warnings, d.targetWarnings(notice, isOld)...)
	for i, warning := range warnings {
		warnings[i] = notice.Place() + ": " + warning
	}
	return warnings
}

func (d Directory) targetWarnings(notice Notice, isOld bool) (warnings []string) {
	written := notice.Affects
	notice.Affects = nil
	for _, target := range written {
		resolved, cause := d.Resolve(target)
		notice.Affects = append(notice.Affects, resolved...)
		mayHaveRetired := isOld && d.group(target.Group) != nil
		if cause != "" && !mayHaveRetired {
			warnings = append(warnings, cause)
		}
	}
	needsMinutes := notice.IsMaintenance() || notice.Downtime.To != 0 || notice.Disregard.To != 0
	for _, group := range d {
		names := notice.namesIn(group.Header)
		for _, row := range group.Listed {
			if row.IsHidden && slices.Contains(names, row.Name) {
				warnings = append(warnings, fmt.Sprintf("the row %s is hidden, so the notice will not name it; "+
					"an incident is public all the same, and maintenance of hidden rows alone is not", safetext.Quote(row.Name)))
			}
		}
		if group.IsHistoryOnly && needsMinutes && names != nil {
			warnings = append(warnings, fmt.Sprintf(`the group %s shows history alone, so what it measured in this time cannot be told apart, `+
				`and still counts; give it a "current" query`, safetext.Quote(group.Header)))
		}
	}
	return warnings
}

// reminders returns what may have been forgotten about a post.
func (p Post) reminders(now int64) []string {
	episode := p.Current()
	if episode.HasEnd() {
		return nil
	}
	age := now - episode.Updates[len(episode.Updates)-1].At
	if age <= snapshot.DaySecs {
		return nil
	}
	closing := Resolved
	if p.IsMaintenance() {
		closing = Completed
	}
	return []string{fmt.Sprintf("it is open, and has had no update for %s; add one, with the status %s if it is over", format.Duration(age), closing)}
}
