package statuspage

import (
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	reportPath     = "/report"
	reportJSONPath = "/api/report"
	reportCSVPath  = "/report.csv"
)

func reportPaths() []string { return []string{reportPath, reportJSONPath, reportCSVPath} }

func isReport(path string) bool { return slices.Contains(reportPaths(), path) }

// answerReport renders the report on a month that is in memory. The default is last month.
func (s site) answerReport(overview *status.Overview, wanted request) (*web.Response, error) {
	months := html.Months(overview)
	month, err := sla.ParseMonth(wanted.month, time.UTC)
	switch {
	case wanted.month == "":
		month = months[1]
	case err != nil:
		return nil, refusal{
			status:  http.StatusBadRequest,
			text:    "not a month; write one such as 2026-11",
			heading: s.Say("No such month"),
			advice:  s.Say("Write one such as %s.", "2026-11"),
		}
	case !slices.Contains(months, month):
		return nil, refusal{
			status:  http.StatusNotFound,
			text:    "no such month in the history",
			heading: s.Say("No such month"),
			advice:  s.Say("It is too long ago, or has not begun in UTC."),
		}
	}
	return s.packReport(overview, sla.NewReport(overview, sla.Contract{Term: month}), wanted)
}

// packReport renders a report for a page that now shows an overview.
func (s site) packReport(overview *status.Overview, report sla.Report, wanted request) (*web.Response, error) {
	switch wanted.path {
	case reportJSONPath:
		return s.packer.Pack(web.JSON, report.WriteJSON)
	case reportPath:
		months := html.Months(overview)
		for _, month := range overview.EarlierMonths {
			months = append(months, sla.MonthOf(month.From))
		}
		return s.packer.Pack(web.HTML, func(w io.Writer) error { return s.Report(w, report, months, overview.GeneratedAt, wanted.isAdmin) })
	}
	response, err := s.packer.Pack(web.CSV, report.WriteCSV)
	if err != nil {
		return nil, err
	}
	return response.AsDownload("availability-" + report.Term.String() + ".csv"), nil
}
