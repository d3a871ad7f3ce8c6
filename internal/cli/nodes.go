package cli

import (
	"context"
	"io"

	"github.com/cluster-health/cluster-health/internal/cli/show"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/nodes/view"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

// Nodes polls once, and prints the node view as a service that has just started would have it.
func Nodes(ctx context.Context, cfg config.Config, asJSON bool, out io.Writer) (show.Verdict, error) {
	polled := view.Poll(ctx, cfg.PollOptions(promapi.NewConnector(cfg.Store)))
	if asJSON {
		return show.VerdictOf(polled), show.NodesJSON(out, polled)
	}
	return show.VerdictOf(polled), show.Nodes(out, polled, cfg.Nodes.Columns)
}
