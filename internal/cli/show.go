package cli

import (
	"context"
	"net/url"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli/show"
)

// Show fetches the snapshot at an address, and draws it or prints it as JSON.
func Show(ctx context.Context, address *url.URL, asJSON bool, out *os.File) error {
	snap, err := show.Fetch(ctx, address)
	if err != nil {
		return err
	}
	if asJSON {
		return show.JSON(out, snap)
	}
	return show.Draw(out, snap, show.WantsColour(out))
}
