package desk

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func TestAMassOutageFillsInItsOwnRowsThroughAShortLink(t *testing.T) {
	now := time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)
	for rows, want := range map[int]int{3: 3, 500: 500, maxTargets + 1: 1} {
		group := status.Group{Header: "Nodes"}
		for i := range rows {
			open := timeline.Outage{Period: timeline.Period{From: now.Unix() - 600, To: now.Unix()}, Downtime: 600, Open: true}
			group.Outages.List = append(group.Outages.List, status.Outage{Outage: open, Group: "Nodes", Name: fmt.Sprint("node-", i)})
		}
		overview := &status.Overview{GeneratedAt: now, Groups: []status.Group{group}}
		link, err := url.Parse(uncovered(overview)[0].FalseAlarm())
		must(t, err)
		expect(t, len(link.RawQuery) <= maxLinkBytes, true)
		expect(t, len(rowsOf(overview, link.Query())), want)
	}
}
