package html

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

func TestPercent(t *testing.T) {
	for value, want := range map[float64]string{
		1: "100%", 1 - 1e-15: "100%", 1 - 1.0/43200: "99.99%", 1 - 1e-11: "99.99%", 0.999: "99.90%", 0.9989999999999996: "99.90%",
		0.99899: "99.89%", 0.29: "29.00%", 0: "0.00%", -1e-16: "0.00%", math.NaN(): "no data",
		99.5: "99.5 (out of range)", 1.001: "100%", 1.02: "1.02 (out of range)", -0.2: "-0.2 (out of range)", math.Inf(1): "+Inf (out of range)",
	} {
		if got := (Site{}).percent(value); got != want {
			t.Errorf("%v gives %s, want %s", value, got, want)
		}
	}
}

func TestTroubleGetsItsPlaceBeforeTheGroupsShareTheRest(t *testing.T) {
	rows := func(header string, down, up int) status.Group {
		all := append(slices.Repeat([]status.Row{{State: status.Down, Since: 1}}, down), slices.Repeat([]status.Row{{State: status.Operational}}, up)...)
		return status.Group{Header: header, Rows: all, Summary: status.Summarize(all...)}
	}
	groups := []status.Group{rows("a", 0, 100), rows("b", 6, 100), rows("c", 0, 1), rows("d", 0, 0)}
	for budget, want := range map[int][]int{4: {0, 4, 0, 0}, 10: {3, 6, 1, 0}, 21: {10, 10, 1, 0}, 999: {100, 106, 1, 0}} {
		if got := allotRows(groups, budget); !slices.Equal([]int{got["a"], got["b"], got["c"], got["d"]}, want) {
			t.Errorf("%d gives %v, want %v", budget, got, want)
		}
	}
}

func TestALargeOutageLeavesASmallGroupWhole(t *testing.T) {
	fleet := slices.Repeat([]status.Row{{State: status.Down, Since: 1}}, 1000)
	products := slices.Repeat([]status.Row{{State: status.Operational}}, 8)
	got := allotRows([]status.Group{{Header: "fleet", Rows: fleet, Summary: status.Summarize(fleet...)}, {Header: "products", Rows: products}}, 40)
	if got["fleet"] != 32 || got["products"] != 8 {
		t.Errorf("got %v", got)
	}
}

func TestAWorseDayHasAWorseBar(t *testing.T) {
	for value, want := range map[float64]string{0.999: "up", 0.998: "low", 0.99: "low", 0.96: "low under99", 0.9: "low under99", 0.6: "low under90", 0.4: "out", 2: "odd"} {
		if got := barClass(value, 0.999); got != want {
			t.Errorf("%v gives %q, want %q", value, got, want)
		}
	}
}

func TestSearch(t *testing.T) {
	hosts := status.Group{Header: "Frankfurt"}
	for n := 1500; n > 0; n-- {
		hosts.Rows = append(hosts.Rows, status.Row{Name: fmt.Sprint("web-", n), State: status.Operational, Retired: n == 1400})
	}
	hosts.Rows[0].State = status.Down
	hosts.Rows[0].Since = 1
	services := status.Group{
		Header: "Paris", Rows: []status.Row{{Name: "web-1"}, {Name: "https://cdn", State: status.Operational}, {Name: "BÜRO"}},
		Listings: status.Listings{"https://cdn": {Title: "Big Downloads", Description: "Images and installers"}},
	}
	groups := []status.Group{hosts, services}
	for query, want := range map[string]string{
		"frankfurt operational": "1498: Frankfurt/web-1 Frankfurt/web-2",
		"web-1400":              "1: Frankfurt/web-1400",
		"frankfurt  WEB-1":      "612: Frankfurt/web-1 Frankfurt/web-1500",
		"web-1 paris":           "1: Paris/web-1",
		"web-1":                 "613: Frankfurt/web-1 Paris/web-1",
		"web-140":               "11: Frankfurt/web-140 Frankfurt/web-1401",
		"down":                  "2: Frankfurt/web-1500 Paris/https://cdn",
		"downloads big":         "1: Paris/https://cdn",
		"cdn":                   "1: Paris/https://cdn",
		"büro\xff":              "1: Paris/BÜRO",
		"inactive":              "1: Frankfurt/web-1400",
		"buro":                  "1: Paris/BÜRO",
		"ＢＵ\u0308ro":            "1: Paris/BÜRO",
		"installers":            "1: Paris/https://cdn",
		"operation":             "0:",
		"paris frankfurt":       "0:",
	} {
		best, count := Site{}.search(groups, strings.Fields(plain(CleanQuery(query))))
		got := fmt.Sprint(count, ":")
		for _, m := range best[:min(len(best), 2)] {
			got += " " + groups[m.group].Header + "/" + m.row.Name
		}
		if got != want || len(best) != min(count, maxMatchesShown) {
			t.Errorf("%q gives %s, with %d shown; want %s", query, got, len(best), want)
		}
	}
}
