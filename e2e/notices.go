package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const Logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1" width="72" height="36"><style>rect { fill: teal }</style><rect width="2" height="1"/></svg>`

func Stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func Incident(title string, at time.Time) string {
	return fmt.Sprintf("- id: a\n  title: %s\n  impact: major\n  updates:\n    - {at: %s, status: investigating}\n", title, Stamp(at))
}

// EveryKindOfNotice returns an open and a past incident, and maintenance that runs, comes and is over, for the group Nodes.
func EveryKindOfNotice(now time.Time) string {
	hours := func(n time.Duration) string { return Stamp(now.Add(n * time.Hour)) }
	return `
- id: open
  title: <b>Errors</b> & "more"
  affects: [{group: Nodes, name: a}]
  updates:
    - {at: ` + hours(-2) + `, status: investigating, text: "<script>window.ran = true</script> [x](javascript:alert(1)) ![y](https://example.com/y.png)"}
    - {at: ` + hours(-1) + `, status: monitoring, text: "# Cause\n\n- A **fix** is out. [Details](https://example.com/pm)"}
- {id: past, title: Slow, impact: critical, updates: [{at: ` + hours(-30) + `, status: identified}, {at: ` + hours(-29) + `, status: resolved}]}
- {id: running, title: Upgrade, affects: [{group: Nodes, name: b}], maintenance: {start: ` + hours(-1) + `, end: ` + hours(1) + `}}
- {id: nightly, title: Backups, text: Writes pause., affects: [{group: Nodes}], maintenance: {start: ` + hours(-50) + `, end: ` + hours(-49) + `, repeat: FREQ=DAILY;INTERVAL=3}}
`
}

func (s Service) AwaitText(path string, parts ...string) {
	s.T.Helper()
	var body string
	if testbed.Poll(Patiently(s.T), func() (bool, error) {
		body = string(s.Get(path).Body)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(body, part) }), nil
	}) != nil {
		ExpectText(s.T, body, parts...)
	}
}
