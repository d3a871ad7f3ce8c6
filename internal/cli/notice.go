package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/desk"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// deskPatience is longer than the desk's own, so that its answer is heard.
const deskPatience = 30 * time.Second

// ErrRefused means that the desk has found a fault in what was sent.
var ErrRefused = errors.New("nothing was posted")

// Desk posts and lists notices through the desk of a running service.
type Desk struct {
	config.DeskClient
	Out, Messages io.Writer
}

// Open posts a new notice, and prints its id.
func (d Desk) Open(ctx context.Context, draft notices.Draft) error {
	return d.post(ctx, "notices", draft)
}

// Update adds an update to a notice, and prints the notice's id.
func (d Desk) Update(ctx context.Context, id string, update notices.DraftUpdate) error {
	return d.post(ctx, "notices/"+url.PathEscape(id)+"/updates", update)
}

func (d Desk) post(ctx context.Context, path string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("an argument is not UTF-8; set your terminal to that\n%w", ErrRefused)
	}
	var saved desk.Notice
	err = d.call(ctx, http.MethodPost, path, body, &saved)
	if err != nil {
		return err
	}
	d.warn(saved.Info.Warnings)
	fmt.Fprintln(d.Messages, safetext.Printable(saved.Title+": "+saved.Info.Status))
	_, err = fmt.Fprintln(d.Out, safetext.Printable(saved.ID))
	return err
}

// List prints the notices: what is open, then what is to come, and then the past.
func (d Desk) List(ctx context.Context) error {
	var list desk.List
	err := d.call(ctx, http.MethodGet, "notices", nil, &list)
	if err != nil {
		return err
	}
	d.warn(append(list.Faults, list.Warnings...))
	table := tabwriter.NewWriter(d.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATUS\tSTART\tSOURCE\tTITLE")
	for _, notice := range list.Notices {
		cells := []string{notice.ID, notice.Info.Status, notice.Info.Start, notice.Info.Source, notice.Title}
		for i, cell := range cells {
			cells[i] = safetext.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (d Desk) warn(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(d.Messages, "warning:", safetext.Printable(warning))
	}
}

func (d Desk) call(ctx context.Context, method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(d.URL.String(), "/")+desk.Path+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.Token)
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout: deskPatience,
		// A redirect would turn a post into a read, which then seems to have worked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("ADMIN_URL: no answer (%s); check that it leads to the admin port. Before you post again, see notice list", safetext.Excerpt(errors.Unwrap(err).Error()))
	}
	defer response.Body.Close()

	var failure desk.Failure
	switch {
	case response.StatusCode < http.StatusMultipleChoices && json.UnmarshalRead(response.Body, reply) == nil:
		return nil
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("DESK_TOKEN_FILE: the desk does not take this token; give the file that the service has")
	case json.UnmarshalRead(response.Body, &failure) != nil || failure.Faults == nil:
		return fmt.Errorf("ADMIN_URL: there is no desk there (HTTP %d); give the address of ADMIN_LISTEN, of a service with DESK_TOKEN_FILE", response.StatusCode)
	}
	var lines []error
	for line := range strings.SplitSeq(failure.Error, "\n") {
		lines = append(lines, errors.New(safetext.Printable(line)))
	}
	if response.StatusCode < http.StatusInternalServerError {
		lines = append(lines, ErrRefused)
	}
	return errors.Join(lines...)
}
