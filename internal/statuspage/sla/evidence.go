package sla

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Outage is one of a report. It is cut to the term, so its figures add up to those of its row.
type Outage struct {
	status.Outage
	Lost, Excused float64 // outside maintenance, and within it
	IsCut         bool
	HasDeclared   bool // a notice has made some of it downtime
}

// Outages returns those of all rows, oldest first. isWhole is false if those of some row with data are not known.
func (r Report) Outages() (all []Outage, isWhole bool) {
	isWhole = true
	for _, row := range r.Rows {
		if row.Outages != nil {
			all = append(all, outagesOf(row.facts, r.Term)...)
		} else if row.RawAvailability != nil {
			isWhole = false
		}
	}
	slices.SortStableFunc(all, func(a, b Outage) int { return cmp.Compare(a.From, b.From) })
	return all, isWhole
}

func outagesOf(row *status.Row, term Term) (all []Outage) {
	for _, outage := range row.OutagesIn(term.Period) {
		part := outage.Intersect(term.Period)
		isCut := part != outage.Period
		if part.To < outage.To { // The overview may be from soon after the term, so its word on the end is not the last.
			outage.Open = false
			outage.FellSilent = false
		}
		outage.BeganEarlier = outage.BeganEarlier && part.From == outage.From
		outage.Period = part
		totals := row.TotalsFor(part)
		all = append(all, Outage{
			Outage:      outage,
			IsCut:       isCut,
			Lost:        totals.Lost,
			Excused:     totals.Excused,
			HasDeclared: row.Declared().Overlaps(outage.Period),
		})
	}
	return all
}

// Reason is why some time does not count towards the availability.
type Reason int

// The reasons.
const (
	InMaintenance Reason = iota
	Disregarded
	NotInService
	NotMeasured
)

// Omission is a time that does not count for some rows.
type Omission struct {
	timeline.Period
	Reason  Reason
	Rows    []*Row
	Notices []notices.Post // that account for it
}

// Omissions returns all that is left out of the figures, oldest first. With a row's ObservedSecs, its own add up to the term,
// but for the time still to come.
func (r Report) Omissions() (all []Omission) {
	type key struct {
		timeline.Period
		Reason
	}
	places := map[key]int{}
	for i := range r.Rows {
		row := &r.Rows[i]
		for reason, periods := range omitted(row.facts, r.Term) {
			for _, period := range periods {
				k := key{period, Reason(reason)}
				place, isListed := places[k]
				if !isListed {
					place = len(all)
					places[k] = place
					all = append(all, Omission{Period: period, Reason: k.Reason})
				}
				all[place].add(row, r.overview.Notices)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Omission) int { return cmp.Compare(a.From, b.From) })
	return all
}

func (o *Omission) add(row *Row, board notices.Board) {
	o.Rows = append(o.Rows, row)
	for _, post := range board.Posts {
		isListed := slices.ContainsFunc(o.Notices, func(p notices.Post) bool { return p.ID == post.ID })
		if !isListed && o.isDueTo(post) && post.Concerns(row.Group, row.Name) {
			o.Notices = append(o.Notices, post)
		}
	}
}

func (o *Omission) isDueTo(post notices.Post) bool {
	if o.Reason == InMaintenance && post.IsMaintenance() {
		return slices.ContainsFunc(post.Episodes, func(e notices.Episode) bool { return e.Overlaps(o.Period) })
	}
	return o.Reason == Disregarded && post.Disregard.Overlaps(o.Period)
}

// omitted returns the parts of a term that do not count for a row, by their Reason.
func omitted(row *status.Row, term Term) []timeline.Periods {
	except := func(some, others timeline.Periods) (rest timeline.Periods) {
		for part := range some.Within(term.Period) {
			rest = append(rest, others.Gaps(part)...)
		}
		return rest
	}
	excluded := row.Excluded(term.Period)
	passed := timeline.Periods{{To: row.OverdueUntil()}}
	return []timeline.Periods{
		InMaintenance: except(row.LeftOut(), row.Disregarded()),
		Disregarded:   except(row.Disregarded(), nil),
		NotInService:  except(excluded, row.LeftOut()),
		NotMeasured:   except(passed, row.Timeline.WithData(term.Period).With(excluded...)),
	}
}
