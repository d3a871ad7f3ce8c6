package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/keep"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

// Report returns the figures for a contract whose term has begun, from the database and the store. groups picks some of those, by header or title.
// It prints warnings to messages, and its progress too if that is a terminal.
func Report(ctx context.Context, cfg config.Config, contract sla.Contract, groups []string, messages io.Writer, isTerminal bool) (sla.Report, error) {
	picked, err := pickGroups(cfg.PageGroups(), groups)
	if err != nil {
		return sla.Report{}, err
	}
	name := contract.Term.Name(locale.English())
	out := &reportMessages{out: messages, isTerminal: isTerminal, warned: map[string]bool{}}
	defer out.setProgress("")
	printWarnings(messages, "", cfg.Warnings)
	client, err := promapi.NewConnector(cfg.Store).NewClient()
	if err != nil {
		return sla.Report{}, err
	}
	defer client.Close()
	names := &diagnose.Names{Warn: out.warn}
	out.setProgress("Reading " + name)
	reporter := collect.Reporter{
		Client:     client,
		Groups:     picked,
		Notices:    notices.List{Notices: cfg.Notices},
		MaxSeries:  cfg.MaxSeries,
		OnName:     names.Check,
		OnWarning:  out.warn,
		OnFallback: func(err error) { out.print("the report has only what DATABASE has: " + err.Error()) },
		OnProgress: func(daysRead, days int) {
			out.setProgress(fmt.Sprintf("Reading %s: %d%%", name, 100*daysRead/max(days, 1)))
		},
	}
	if cfg.Database.IsSet() {
		reporter.Database, err = database.OpenExisting(ctx, cfg.Database)
		if err != nil {
			return sla.Report{}, err
		}
		defer reporter.Database.Close()
		reporter.Notices, err = keptNotices(ctx, reporter.Database, cfg)
		if err != nil {
			return sla.Report{}, err
		}
	}
	overview, err := reporter.Overview(ctx, contract.Term, clock.Now())
	if err != nil {
		return sla.Report{}, err
	}
	report := sla.NewReport(overview, contract)
	err = checkMatches(report, contract, groups)
	// In a period with no data at all, even the right name matches nothing.
	isTypo := err != nil && sla.NewReport(overview, sla.Contract{Term: contract.Term}).HasData()
	if !isTypo && !report.HasData() {
		err = fmt.Errorf("there is no data for %s; ask for a period that the store or DATABASE has", name)
	}
	return report, err
}

// WriteReportHTML writes a report with the name, the look and the language of a page.
func WriteReportHTML(w io.Writer, report sla.Report, page *config.Page) error {
	site := html.Site{Locale: page.Locale, Title: page.Title, Brand: page.Brand}
	return html.WriteReport(w, site, report, clock.Now())
}

// ErrNoMatch means that a group or a row that was asked for does not exist.
var ErrNoMatch = errors.New("matches nothing")

func pickGroups(all []collect.Group, texts []string) ([]collect.Group, error) {
	isNamed := func(g collect.Group, text string) bool {
		return sla.Names(text, g.Header, cmp.Or(g.Display.Title, g.Header))
	}
	for _, text := range texts {
		if !slices.ContainsFunc(all, func(g collect.Group) bool { return isNamed(g, text) }) {
			return nil, fmt.Errorf("--group %s %w; write a header or a title as the groups have it", safetext.Quote(text), ErrNoMatch)
		}
	}
	return slices.DeleteFunc(all, func(g collect.Group) bool {
		return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return isNamed(g, text) })
	}), nil
}

// checkMatches refuses a report that would silently lack something that was asked for.
func checkMatches(report sla.Report, contract sla.Contract, groups []string) error {
	term := contract.Term.Name(locale.English())
	for _, text := range contract.Rows {
		if !slices.ContainsFunc(report.Rows, func(row sla.Row) bool { return sla.Names(text, row.Name, row.Title) }) {
			return fmt.Errorf("--row %s %w in %s; write a name or a title as the report without --row has it", safetext.Quote(text), ErrNoMatch, term)
		}
	}
	for _, text := range groups {
		if !slices.ContainsFunc(report.Rows, func(row sla.Row) bool { return sla.Names(text, row.Group, row.GroupTitle) }) {
			return fmt.Errorf("--group %s %w in %s; leave it out, or if you give --row, name its rows too", safetext.Quote(text), ErrNoMatch, term)
		}
	}
	return nil
}

// keptNotices returns the notices as the page would have them. Without a file, it takes the one that the page last had.
func keptNotices(ctx context.Context, db *database.DB, cfg config.Config) (notices.List, error) {
	archive, _, fileErr := db.Notices(ctx, 0)
	var desk keep.Desk
	_, deskErr := desk.Load(ctx, db)
	posted, _ := desk.Notices()
	list := notices.List{Notices: cfg.Notices}
	if cfg.NoticesFile == "" {
		list.Notices = archive.Notices
	}
	return archive.With(list, clock.Now().Unix()).Apply(list).WithDesk(posted), cmp.Or(fileErr, deskErr)
}

// reportMessages prints each warning once, above one line of progress. It is safe for concurrent use.
type reportMessages struct {
	out        io.Writer
	isTerminal bool

	mu     sync.Mutex
	warned map[string]bool
}

func (m *reportMessages) warn(group snapshot.GroupID, warning string) {
	m.print(group.Label() + ": " + warning)
}

func (m *reportMessages) print(warning string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.warned[warning] {
		m.warned[warning] = true
		m.replaceLine("")
		printWarnings(m.out, "", []string{warning})
	}
}

func (m *reportMessages) setProgress(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replaceLine(text)
}

func (m *reportMessages) replaceLine(text string) {
	if m.isTerminal {
		fmt.Fprintf(m.out, "\r\x1b[K%s", text)
	}
}
