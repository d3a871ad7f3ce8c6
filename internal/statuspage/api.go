package statuspage

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

// value is a number that JSON writes as null if it is missing or not finite.
type value float64

func (v value) MarshalJSON() ([]byte, error) { return appendValue(nil, float64(v)), nil }

type values []float64

func (all values) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 8*len(all)), '[')
	for i, v := range all {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendValue(text, v)
	}
	return append(text, ']'), nil
}

func appendValue(text []byte, v float64) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

func statusJSON(overview *status.Overview) ([]byte, error) {
	type row struct {
		Name         string `json:"name"`
		Status       string `json:"status"`
		Uptime       value  `json:"uptime"`
		DaysWithData int    `json:"daysWithData"`
		Today        value  `json:"today"`
		Values       values `json:"values"`
		OutOfRange   bool   `json:"outOfRange"`
	}
	type group struct {
		Header string `json:"header"`
		Rows   []row  `json:"rows"`
	}
	groups := make([]group, len(overview.Groups))
	for i, g := range overview.Groups {
		groups[i] = group{Header: g.Header, Rows: make([]row, len(g.Rows))}
		for j, r := range g.Rows {
			summary := r.Summary()
			groups[i].Rows[j] = row{
				Name: r.Name, Status: r.State.String(), Uptime: value(summary.Uptime), DaysWithData: summary.Days,
				Today: value(r.Today), Values: r.Values, OutOfRange: r.OutOfRange(),
			}
		}
	}
	return json.Marshal(struct {
		GeneratedAt string  `json:"generatedAt"`
		Stale       bool    `json:"stale"`
		Start       string  `json:"start"`
		Days        int     `json:"days"`
		Status      string  `json:"status"`
		Groups      []group `json:"groups"`
	}{
		GeneratedAt: format.RFC3339(overview.GeneratedAt.Unix()), Stale: overview.Stale(),
		Start: format.RFC3339(overview.Grid.Start), Days: overview.Grid.Days,
		Status: overview.Summary().State.String(), Groups: groups,
	})
}

func outagesJSON(overview *status.Overview) ([]byte, error) {
	type outage struct {
		Group        string  `json:"group"`
		Name         string  `json:"name"`
		Start        string  `json:"start"`
		End          *string `json:"end"`
		DowntimeSecs int64   `json:"downtimeSecs"`
	}
	outages := make([]outage, len(overview.Outages.List))
	for i, o := range overview.Outages.List {
		outages[i] = outage{Group: o.Group, Name: o.Name, Start: format.RFC3339(o.Start), DowntimeSecs: rounded(o.Downtime)}
		if !o.Open {
			outages[i].End = new(format.RFC3339(o.End))
		}
	}
	return json.Marshal(struct {
		Truncated bool     `json:"truncated"`
		Outages   []outage `json:"outages"`
	}{overview.Outages.Cut || overview.Outages.Incomplete, outages})
}
