package cli

import (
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
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

// Report asks the store about a month that has begun, and returns each row's figures for it.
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
	return collect.Reporter{
		Client:    client,
		Groups:    cfg.PageGroups(),
		Notices:   cfg.Notices,
		MaxSeries: cfg.MaxSeries,
		OnName:    names.Check,
		OnWarning: out.warn,
		OnProgress: func(daysRead, days int) {
			out.setProgress(fmt.Sprintf("Reading %s: %d%%", month.Name(), 100*daysRead/max(days, 1)))
		},
	}.Report(ctx, month, clock.Now())
}

// reportMessages prints each warning once, above one line of progress. It is safe for concurrent use.
type reportMessages struct {
	out        io.Writer
	isTerminal bool

	mu     sync.Mutex
	warned map[string]bool
}

func (m *reportMessages) warn(group snapshot.GroupID, warning string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	warning = group.Label() + ": " + warning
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
