package desk

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// fill gives a draft all that a form has beside the updates.
func fill(draft *notices.Draft, values url.Values) {
	draft.Title = values.Get("title")
	draft.Text = values.Get("text")
	draft.Impact = values.Get("impact")
	draft.Affects = picked(values)
	draft.IsQuiet = values.Get("quiet") != ""
	draft.Timezone = values.Get("timezone")
	draft.Downtime = periodOf(values, "downtime")
	draft.Disregard = periodOf(values, "disregard")
	if draft.Maintenance != nil {
		draft.Maintenance = &notices.DraftMaintenance{
			Start:    values.Get("maintenance.start"),
			End:      values.Get("maintenance.end"),
			Repeat:   strings.TrimSpace(values.Get("maintenance.repeat")),
			Except:   strings.Fields(strings.ReplaceAll(values.Get("maintenance.except"), ",", " ")),
			Announce: strings.TrimSpace(values.Get("maintenance.announce")),
		}
	}
}

// picked returns the targets of a form: its boxes, and the rows that were typed.
func picked(values url.Values) (targets []notices.DraftTarget) {
	for _, target := range html.TargetsOf(values["affects"]) {
		targets = append(targets, target.Draft())
	}
	for line := range strings.Lines(values.Get("more")) {
		name := strings.TrimSpace(line)
		if name != "" {
			targets = append(targets, notices.DraftTarget{Name: &name})
		}
	}
	return targets
}

func periodOf(values url.Values, key string) *notices.DraftPeriod {
	period := notices.DraftPeriod{Start: values.Get(key + ".start"), End: values.Get(key + ".end")}
	if period == (notices.DraftPeriod{}) {
		return nil
	}
	return &period
}

// valuesOf returns the values that fill turns back into a notice.
func valuesOf(notice notices.Notice) url.Values {
	draft := notice.Draft()
	zone := zoneOf(notice)
	values := url.Values{"title": {draft.Title}, "text": {draft.Text}, "impact": {draft.Impact}, "timezone": {"UTC"}}
	if notice.IsQuiet {
		values.Set("quiet", "yes")
	}
	for _, target := range notice.Affects {
		values.Add("affects", html.TargetValue(target))
	}
	for key, period := range map[string]timeline.Period{"downtime": notice.Downtime, "disregard": notice.Disregard} {
		if period.To != 0 {
			values.Set(key+".start", inZone(period.From, zone))
		}
		if period.To != 0 && period.To != timeline.Forever {
			values.Set(key+".end", inZone(period.To, zone))
		}
	}
	if notice.IsMaintenance() {
		values.Set("timezone", draft.Maintenance.Timezone)
		values.Set("maintenance.start", draft.Maintenance.Start)
		values.Set("maintenance.end", draft.Maintenance.End)
		values.Set("maintenance.repeat", draft.Maintenance.Repeat)
		values.Set("maintenance.except", strings.Join(draft.Maintenance.Except, " "))
		values.Set("maintenance.announce", draft.Maintenance.Announce)
	}
	return values
}

// zoneOf returns the zone of the times in a notice's forms. It is nil for maintenance that has only an offset.
func zoneOf(notice notices.Notice) *time.Location {
	if !notice.IsMaintenance() {
		return time.UTC
	}
	name := notice.Draft().Maintenance.Timezone
	if name == "" {
		return nil
	}
	zone, _ := time.LoadLocation(name) // It is the name of one that has loaded.
	return zone
}

func updateOf(values url.Values, id string) notices.DraftUpdate {
	return notices.DraftUpdate{
		ID:       id,
		At:       values.Get("at"),
		Status:   values.Get("status"),
		Text:     values.Get("text"),
		Date:     values.Get("date"),
		End:      values.Get("end"),
		Timezone: values.Get("timezone"),
		IsQuiet:  values.Get("quiet") != "",
	}
}

// valuesOfUpdate returns the values that updateOf turns back into an update of a notice.
func valuesOfUpdate(notice notices.Notice, update notices.Update) url.Values {
	zone := cmp.Or(zoneOf(notice), time.UTC)
	values := url.Values{
		"status":   {update.Status.String()},
		"text":     {update.Text.Markdown},
		"at":       {inZone(update.At, zone)},
		"date":     {update.Draft().Date},
		"timezone": {zone.String()},
	}
	if update.End != 0 {
		values.Set("end", inZone(update.End, zone))
	}
	return values
}

// inZone writes a time for a form whose times are in a zone, or in none.
func inZone(at int64, zone *time.Location) string {
	if zone == nil {
		return format.RFC3339(at)
	}
	text := strings.TrimSuffix(time.Unix(at, 0).In(zone).Format("2006-01-02T15:04:05"), ":00")
	parsed, err := notices.ParseTime(text, zone)
	if err != nil || parsed.Unix() != at { // It is in an hour that comes twice.
		return format.RFC3339(at)
	}
	return text
}
