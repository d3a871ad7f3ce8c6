package statuspage

import (
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// writeJSON writes what encoding/json would, but piece by piece, so that the whole text is never in memory.
func writeJSON(w io.Writer, document any) error {
	return json.MarshalWrite(w, document,
		json.Deterministic(true),
		jsontext.EscapeForHTML(true),
		jsontext.EscapeForJS(true),
		jsontext.AllowInvalidUTF8(true),
	)
}

// value is a number that JSON writes as null if it is missing or not finite.
type value float64

func (v value) MarshalJSON() ([]byte, error) { return appendValue(nil, float64(v)), nil }

type values snapshot.Values

func (all values) MarshalJSONTo(enc *jsontext.Encoder) error {
	text := append(enc.AvailableBuffer(), '[')
	for v := range snapshot.Values(all).All() {
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = appendValue(text, v)
	}
	return enc.WriteValue(append(text, ']'))
}

func appendValue(text []byte, v float64) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

// timeIf returns a time that JSON writes as null unless it applies.
func timeIf(applies bool, unix int64) *string {
	if !applies {
		return nil
	}
	return new(format.RFC3339(unix))
}

func statusJSON(w io.Writer, overview *status.Overview) error {
	type row struct {
		Name         string  `json:"name"`
		Status       string  `json:"status"`
		Uptime       value   `json:"uptime"`
		DaysWithData int     `json:"daysWithData"`
		Today        value   `json:"today"`
		Values       values  `json:"values"`
		OutOfRange   bool    `json:"outOfRange"`
		Availability value   `json:"availability"`
		ObservedSecs int64   `json:"observedSecs"`
		Since        *string `json:"since"`
		Retired      bool    `json:"retired"`
		Title        string  `json:"title"`
		Maintenance  bool    `json:"maintenance"`
	}
	type group struct {
		Header string `json:"header"`
		Rows   []row  `json:"rows"`
		Stale  bool   `json:"stale"`
		Title  string `json:"title"`
	}
	groups := make([]group, len(overview.Groups))
	for i, g := range overview.Groups {
		groups[i] = group{
			Header: g.Header,
			Rows:   make([]row, len(g.Rows)),
			Stale:  g.Stale,
			Title:  g.Title(),
		}
		for j, r := range g.Rows {
			uptime, days := r.Uptime()
			groups[i].Rows[j] = row{
				Name:         r.Name,
				Status:       r.Measured.String(),
				Uptime:       value(uptime),
				DaysWithData: days,
				Today:        value(r.Today),
				Values:       values(r.Values),
				OutOfRange:   r.HasValue(series.OutOfRange),
				Availability: value(r.Totals.Availability()),
				ObservedSecs: r.Totals.Measured,
				Since:        timeIf(r.Since != 0, r.Since),
				Retired:      r.Retired,
				Title:        g.Listings.Title(r.Name),
				Maintenance:  r.InMaintenance,
			}
		}
	}
	return writeJSON(w, struct {
		GeneratedAt string  `json:"generatedAt"`
		Stale       bool    `json:"stale"`
		Start       string  `json:"start"`
		Days        int     `json:"days"`
		Status      string  `json:"status"`
		Groups      []group `json:"groups"`
	}{
		GeneratedAt: format.RFC3339(overview.GeneratedAt.Unix()),
		Stale:       overview.Stale(),
		Start:       format.RFC3339(overview.Grid.Start),
		Days:        overview.Grid.Days,
		Status:      overview.WithNotices(overview.Summary.Measured()).String(),
		Groups:      groups,
	})
}

func outagesJSON(w io.Writer, all status.Outages) error {
	type outage struct {
		Group        string  `json:"group"`
		Name         string  `json:"name"`
		Start        string  `json:"start"`
		End          *string `json:"end"`
		DowntimeSecs int64   `json:"downtimeSecs"`
		SilentSince  *string `json:"silentSince"`
		PlannedSecs  int64   `json:"plannedSecs"`
	}
	outages := make([]outage, len(all.List))
	for i, o := range all.List {
		outages[i] = outage{
			Group:        o.Group,
			Name:         o.Name,
			Start:        format.RFC3339(o.From),
			End:          timeIf(!o.Open, o.To),
			DowntimeSecs: format.Round(o.Downtime),
			SilentSince:  timeIf(o.IsSilent(), o.To),
			PlannedSecs:  format.Round(o.Planned),
		}
	}
	return writeJSON(w, struct {
		Truncated bool     `json:"truncated"`
		Outages   []outage `json:"outages"`
	}{all.Cut || all.Incomplete, outages})
}

func noticesJSON(w io.Writer, overview *status.Overview) error {
	type target struct {
		Group string  `json:"group"`
		Name  *string `json:"name"`
	}
	type update struct {
		At     string `json:"at"`
		Status string `json:"status"`
		Text   string `json:"text"`
		HTML   string `json:"html"`
	}
	type correction struct {
		Kind  string  `json:"kind"`
		Start string  `json:"start"`
		End   *string `json:"end"`
	}
	type notice struct {
		ID          string       `json:"id"`
		Title       string       `json:"title"`
		Status      string       `json:"status"`
		Impact      string       `json:"impact"`
		Start       string       `json:"start"`
		End         *string      `json:"end"`
		Text        string       `json:"text"`
		HTML        string       `json:"html"`
		Affects     []target     `json:"affects"`
		Updates     []update     `json:"updates"`
		Corrections []correction `json:"corrections,omitzero"`
	}
	all := make([]notice, len(overview.Notices.Posts))
	for i, post := range overview.Notices.Posts {
		episode := post.Current()
		all[i] = notice{
			ID:     post.ID,
			Title:  post.Title,
			Status: episode.Status.String(),
			Impact: post.ImpactName(),
			Text:   post.Text.Markdown,
			HTML:   post.Text.HTML,
			Start:  format.RFC3339(episode.From),
			End:    timeIf(episode.HasEnd(), episode.To),
		}
		for _, affected := range post.Affects {
			one := target{Group: affected.Group}
			if affected.Name != "" {
				one.Name = &affected.Name
			}
			all[i].Affects = append(all[i].Affects, one)
		}
		for _, c := range post.Corrections() {
			all[i].Corrections = append(all[i].Corrections, correction{
				Kind:  c.Kind(),
				Start: format.RFC3339(c.From),
				End:   timeIf(c.HasEnd(), c.To),
			})
		}
		for _, u := range slices.Backward(post.Updates) {
			all[i].Updates = append(all[i].Updates, update{
				At:     format.RFC3339(u.At),
				Status: u.Status.String(),
				Text:   u.Text.Markdown,
				HTML:   u.Text.HTML,
			})
		}
	}
	return writeJSON(w, struct {
		Notices    []notice `json:"notices"`
		Incomplete bool     `json:"incomplete,omitzero"`
	}{all, overview.Notices.IsIncomplete})
}
