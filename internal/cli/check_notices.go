package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// nextPeriods is how many of the coming periods of maintenance check prints for each notice.
const nextPeriods = 3

// unknownNames returns a warning for each name in a group's rows, or in a notice about the group, that is not among the names of its series.
func unknownNames(group config.Group, list []notices.Notice, names []string) (warnings []string) {
	for _, row := range group.Page.Display.Rows {
		if slices.Contains(names, row.Name) {
			continue
		}
		result := "it shows as unknown"
		if row.Hide {
			result = "nothing is hidden, unless the row has retired and is still in reports"
		}
		warnings = append(warnings, fmt.Sprintf(`"rows" lists %s, but no series has that name, so %s; write the value of the label`, safetext.Quote(row.Name), result))
	}
	known := group.ForNotices()
	known.Unlisted = map[string]bool{}
	for _, name := range names {
		known.Unlisted[name] = true
	}
	for _, notice := range list {
		for _, target := range notice.Affects {
			_, ofGroup := notices.Directory{known}.Resolve(notices.Target{Group: target.Group})
			_, cause := notices.Directory{known}.Resolve(target)
			if ofGroup == "" && cause != "" {
				warnings = append(warnings, notice.Place()+": "+cause)
			}
		}
	}
	return warnings
}

// printNotices prints how many notices there are, and how they stand.
func printNotices(out io.Writer, cfg config.Config) {
	if cfg.NoticesFile == "" {
		return
	}
	unused := ""
	if cfg.Page == nil {
		unused = "; they are shown only with STATUS_PAGE=true"
	}
	fmt.Fprintf(out, "NOTICES_FILE: %s%s\n", format.PlainCount(len(cfg.Notices), "notice"), unused)
	now := clock.Now().Unix()
	for _, notice := range cfg.Notices {
		for _, line := range describeNotice(notice, now) {
			fmt.Fprintf(out, "  notice %s: %s\n", safetext.Quote(notice.ID), line)
		}
	}
}

// describeNotice says how a notice stands, unless it is an incident of the past. A time with a wrong zone or year shows here.
func describeNotice(notice notices.Notice, now int64) (lines []string) {
	next := notice.NextPeriods(now, nextPeriods)
	for _, post := range notices.BoardAt([]notices.Notice{notice}, now, now).Posts {
		episode := post.Current()
		if !post.IsMaintenance() && episode.Status.IsOpen() {
			lines = append(lines, fmt.Sprintf("%s, with impact %s, since %s", episode.Status, post.Impact, format.RFC3339(episode.From)))
		} else if post.IsMaintenance() && next == nil {
			lines = append(lines, fmt.Sprintf("the maintenance of %s is over", format.RFC3339(episode.From)))
		}
	}
	lines = append(lines, notice.Waiting(now)...)
	for _, episode := range next {
		period := episode.Planned
		line := fmt.Sprintf("maintenance from %s to %s", format.RFC3339(period.From), format.RFC3339(period.To))
		start := time.Unix(period.From, 0).In(notice.Schedule.Zone())
		if start.Location() != time.UTC {
			line += start.Format(", which starts on Monday at 15:04 MST")
		}
		if episode.AnnouncedAt > now {
			line += "; public from " + format.RFC3339(episode.AnnouncedAt)
		}
		lines = append(lines, line)
	}
	return lines
}
