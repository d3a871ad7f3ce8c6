package atlassian

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// maxListed is the length of the format's two lists that reach into the past.
const maxListed = 50

// incident is an outage, the notice of an incident, or a period of maintenance.
type incident struct {
	entry
	Impact         string      `json:"impact"`
	StartedAt      string      `json:"started_at"`
	MonitoringAt   *string     `json:"monitoring_at"`
	ResolvedAt     *string     `json:"resolved_at"`
	Shortlink      string      `json:"shortlink"`
	Updates        []update    `json:"incident_updates"` // newest first
	Components     []component `json:"components"`
	ScheduledFor   string      `json:"scheduled_for,omitempty"`
	ScheduledUntil string      `json:"scheduled_until,omitempty"`

	stage    notices.Status
	isNotice bool
}

type update struct {
	ID         string `json:"id"`
	IncidentID string `json:"incident_id"`
	Status     string `json:"status"`
	Body       string `json:"body"`
	CreatedAt  string `json:"created_at"`
	UpdatedAt  string `json:"updated_at"`
	DisplayAt  string `json:"display_at"`
	Affected   *[]any `json:"affected_components"` // always null, since no update changes a component
}

// newIncident returns one with no updates yet.
func (b builder) newIncident(id, name string, stage notices.Status, start int64) incident {
	return incident{
		entry:     entry{ID: id, PageID: b.page.ID, Name: name, Status: stage.String()},
		StartedAt: stamp(start),
		stage:     stage,
	}
}

// add puts an update in its place. Of two with one time, the one that is added last is the newer.
func (i *incident) add(id string, unix int64, stage notices.Status, body string) {
	at := stamp(unix)
	i.Updates = slices.Insert(i.Updates, 0, update{
		ID:         id,
		IncidentID: i.ID,
		Status:     stage.String(),
		Body:       body,
		CreatedAt:  at,
		UpdatedAt:  at,
		DisplayAt:  at,
	})
	slices.SortStableFunc(i.Updates, func(a, b update) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	i.CreatedAt = i.Updates[len(i.Updates)-1].CreatedAt
	i.UpdatedAt = i.Updates[0].CreatedAt
}

// incidents returns the operator's incidents and the measured outages, newest first.
func (b builder) incidents() (all []incident) {
	for _, post := range b.Notices.Posts {
		if post.IsIncident() {
			all = append(all, b.fromPost(post)...)
		}
	}
	ended := 0
	for _, outage := range b.Announcements.List {
		switch {
		case outage.IsEarly:
		case outage.Open:
			all = append(all, b.fromOutage(outage))
		case ended < maxListed && outage.HasLastingID():
			all = append(all, b.fromOutage(outage))
			ended++
		}
	}
	return newestFirst(all)
}

// maintenance returns the periods of maintenance, newest first.
func (b builder) maintenance() (all []incident) {
	for _, post := range b.Notices.Posts {
		if post.IsMaintenance() {
			all = append(all, b.fromPost(post)...)
		}
	}
	return newestFirst(all)
}

func (b builder) fromOutage(outage status.Outage) incident {
	stage := notices.Investigating // the first of the format's stages; nothing here knows of a later one
	if !outage.Open {
		stage = notices.Resolved
	}
	id := outage.ID().Short()
	i := b.newIncident(id, outage.Heading(locale.English()), stage, outage.From)
	i.Impact = outage.Impact().String()
	i.Shortlink = b.link("#outages")
	i.Components = b.affected(outage.Targets()...)
	i.add(id, outage.From, notices.Investigating, outage.AsBegun().Text(locale.English()))
	if !outage.Open {
		i.add(ids.Of("end", id).Short(), outage.To, notices.Resolved, outage.Text(locale.English()))
		i.ResolvedAt = new(stamp(outage.To))
	}
	return i
}

// fromPost returns an incident for each of a post's newest episodes.
func (b builder) fromPost(post notices.Post) (all []incident) {
	affected := b.affected(targetsOf(b.Overview, post.Notice)...)
	for _, episode := range post.Episodes[max(len(post.Episodes)-maxListed, 0):] {
		i := b.newIncident(post.EpisodeID(episode).Short(), post.Title, known(episode.Status), episode.From)
		i.Impact = post.ImpactName()
		i.Shortlink = b.link(post.Path())
		i.Components = affected
		i.isNotice = true
		if post.IsMaintenance() {
			i.addSchedule(post, episode)
		} else {
			i.addUpdates(post, episode)
		}
		if episode.IsCalledOff() {
			i.ResolvedAt = new(i.UpdatedAt)
		} else if episode.Status.IsOver() {
			i.ResolvedAt = new(stamp(episode.To))
		}
		all = append(all, i)
	}
	return all
}

// addUpdates adds those of an incident. The format has no place for the notice's own text, so that goes before the first.
func (i *incident) addUpdates(post notices.Post, episode notices.Episode) {
	for n, u := range episode.Updates {
		body := u.Text.Markdown
		if n == 0 {
			body = strings.TrimSpace(post.Text.Markdown + "\n\n" + body)
		}
		i.add(post.UpdateID(episode.Updates, n).Short(), u.At, u.Status, body)
		if u.Status == notices.Monitoring {
			i.MonitoringAt = new(stamp(u.At))
		}
	}
}

// addSchedule adds an update for each stage that a period of maintenance has reached, and the operator's own among them.
func (i *incident) addSchedule(post notices.Post, episode notices.Episode) {
	i.ScheduledFor = stamp(episode.Planned.From)
	i.ScheduledUntil = stamp(episode.Planned.To)
	bodies := map[notices.Status]string{
		notices.Scheduled:  cmp.Or(post.Text.Markdown, "Maintenance is planned."),
		notices.InProgress: "The maintenance has begun.",
		notices.Completed:  "The time for the maintenance is over.",
	}
	for _, stage := range episode.Stages() {
		i.add(post.StageID(episode, stage).Short(), stage.At, stage.Status, bodies[stage.Status])
	}
	for n, u := range episode.Updates {
		body := cmp.Or(u.Text.Markdown, u.Status.Label(locale.English())+".")
		if u.Status == notices.Scheduled {
			body = cmp.Or(strings.TrimSpace(post.Text.Markdown+"\n\n"+u.Text.Markdown), body)
		}
		i.add(post.UpdateID(episode.Updates, n).Short(), u.At, stageOf(u, episode), body)
	}
}

// stageOf returns the format's status for an update on a period of maintenance.
func stageOf(u notices.Update, episode notices.Episode) notices.Status {
	switch {
	case u.Status == notices.Scheduled, u.Status == notices.InProgress, u.Status == notices.Verifying:
		return u.Status
	case u.At >= episode.To, u.Status.IsOver():
		return notices.Completed
	case u.At < episode.From:
		return notices.Scheduled
	}
	return notices.InProgress
}

// known returns a status that the format has. It has no word for maintenance that is called off.
func known(status notices.Status) notices.Status {
	if status == notices.Cancelled {
		return notices.Completed
	}
	return status
}

func newestFirst(all []incident) []incident {
	slices.SortStableFunc(all, func(a, b incident) int { return cmp.Compare(b.StartedAt, a.StartedAt) })
	return all
}

// only returns the incidents whose stage fits.
func only(all []incident, fits func(notices.Status) bool) []incident {
	return slices.DeleteFunc(slices.Clone(all), func(i incident) bool { return !fits(i.stage) })
}

// newest cuts a list to maxListed. Open notices keep their places first, and then open outages, however old they are.
func newest(all []incident) []incident {
	rank := func(i incident) int {
		switch {
		case i.stage.IsOver():
			return 2
		case i.isNotice:
			return 0
		}
		return 1
	}
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b incident) int { return cmp.Compare(rank(a), rank(b)) })
	return newestFirst(all[:min(len(all), maxListed)])
}
