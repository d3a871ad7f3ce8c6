package desk

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// field is one input of a form. Its name is the key of the notice that it fills.
type field struct {
	Name, Label, Hint string
	Kind              string // "line", "text", "time", "radios", "select", "rows", "check" or "hidden"
	Choices           []choice
	Suggestions       []string // for a line

	// These are set when the form is shown.
	Value  string
	Faults []string
}

type choice struct {
	Value, Label string
	IsChosen     bool
}

// section is some fields. One with a title is a fold.
type section struct {
	Title  string
	Fields []field
	IsOpen bool
}

var localTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?)?$`)

// InputType returns that of a line or a time. A browser would drop a time that its picker cannot hold.
func (f field) InputType() string {
	if f.Kind == "time" && localTime.MatchString(f.Value) {
		return "datetime-local"
	}
	return "text"
}

func titleField() field { return field{Name: "title", Label: "Title", Kind: "line"} }

func textField(label string) field {
	return field{Name: "text", Label: label, Kind: "text", Hint: "Markdown. Each line stays a line."}
}

func rowsField() field {
	return field{Name: "affects", Label: "Affects", Kind: "rows", Hint: "With none picked, the whole page."}
}

// quietField gets its hint when the form is shown.
func quietField(label string) field { return field{Name: "quiet", Label: label, Kind: "check"} }

func timeField(name, label, hint string) field {
	return field{Name: name, Label: label, Kind: "time", Hint: hint}
}

func zoneField(now time.Time) field {
	return field{
		Name:        "timezone",
		Label:       "Time zone of these times",
		Kind:        "line",
		Hint:        "In UTC it is now " + now.UTC().Format("15:04") + ".",
		Suggestions: strings.Fields("UTC America/Los_Angeles America/New_York America/Sao_Paulo Europe/London Europe/Berlin Asia/Kolkata Asia/Singapore Asia/Tokyo Australia/Sydney"),
	}
}

func impactField() field {
	impact := field{Name: "impact", Label: "Impact", Kind: "radios"}
	for _, one := range notices.Impacts() {
		impact.Choices = append(impact.Choices, choice{Value: one.String(), Label: format.Capitalize(one.String())})
	}
	return impact
}

func statusField(statuses ...notices.Status) field {
	status := field{Name: "status", Label: "Status", Kind: "radios"}
	for _, one := range statuses {
		status.Choices = append(status.Choices, choice{Value: one.String(), Label: one.Label(locale.English())})
	}
	return status
}

func scheduleFields(now time.Time) []field {
	return []field{
		timeField("maintenance.start", "Start", ""),
		timeField("maintenance.end", "End", ""),
		zoneField(now),
		{
			Name:        "maintenance.repeat",
			Label:       "Repeat",
			Kind:        "line",
			Hint:        "Leave it empty for once. Or daily, weekly, monthly, or a rule such as FREQ=MONTHLY;BYDAY=2TU.",
			Suggestions: []string{"daily", "weekly", "monthly"},
		},
	}
}

func downtimeSection() section {
	return section{Title: "Count as downtime, whatever was measured", Fields: []field{
		timeField("downtime.start", "Down from", ""),
		timeField("downtime.end", "Down until", "Leave it empty for as long as the incident is open."),
	}}
}

func disregardFields() []field {
	return []field{
		timeField("disregard.start", "Disregard from", ""),
		timeField("disregard.end", "Disregard until", "If the measurements are still wrong, give a time by which they will be mended."),
	}
}

// periodField offers the latest and the next periods of maintenance that repeats, and any date that an update has.
func periodField(notice notices.Notice, chosen string, now int64) field {
	const ahead = 6
	date := field{Name: "date", Label: "Period", Kind: "select", Choices: []choice{{Label: "Go by the time of the update"}}}
	var episodes []notices.Episode
	for _, post := range notices.BoardAt([]notices.Notice{notice}, now-recentSecs, now).Posts {
		episodes = post.Episodes
	}
	seen := map[string]bool{"": true}
	for _, episode := range append(episodes, notice.NextPeriods(now, ahead)...) {
		value := notice.Schedule.DateOf(episode.Planned.From)
		if !seen[value] {
			start := time.Unix(episode.Planned.From, 0).In(notice.Schedule.Zone()).Format("Mon 2 Jan, 15:04")
			stage := strings.ToLower(episode.Label(locale.English()))
			date.Choices = append(date.Choices, choice{Value: value, Label: fmt.Sprintf("%s (%s)", start, stage)})
		}
		seen[value] = true
	}
	if !seen[chosen] {
		date.Choices = append(date.Choices, choice{Value: chosen, Label: chosen})
	}
	return date
}
