package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/diagnose"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/keep"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

// Report returns each row's figures for a month that has begun, from the database and the store.
// It prints warnings to messages, and its progress too if that is a terminal.
func Report(ctx context.Context, cfg config.Config, month sla.Month, messages io.Writer, isTerminal bool) (sla.Report, error) {
	out := &reportMessages{out: messages, isTerminal: isTerminal, warned: map[string]bool{}}
	defer out.setProgress("")
	printWarnings(messages, "", cfg.Warnings)
	client, err := promapi.NewConnector(cfg.Store).NewClient()
	if err != nil {
		return sla.Report{}, err
	}
	defer client.Close()
	names := &diagnose.Names{Warn: out.warn}
	out.setProgress("Reading " + month.Name())
	reporter := collect.Reporter{
		Client:     client,
		Groups:     cfg.PageGroups(),
		Notices:    notices.List{Notices: cfg.Notices},
		MaxSeries:  cfg.MaxSeries,
		OnName:     names.Check,
		OnWarning:  out.warn,
		OnFallback: func(err error) { out.print("the report has only what DATABASE has: " + err.Error()) },
		OnProgress: func(daysRead, days int) {
			out.setProgress(fmt.Sprintf("Reading %s: %d%%", month.Name(), 100*daysRead/max(days, 1)))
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
	return reporter.Report(ctx, month, clock.Now())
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
