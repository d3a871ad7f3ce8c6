package desk

import (
	"context"
	"net/http"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

// deliveriesPage is what deliveries.html shows.
type deliveriesPage struct {
	frame
	Channels    []channelView
	IsCurrent   bool
	Done, Fault string // of a test
	Address     string
}

type channelView struct {
	notify.Channel
	database.Backlog
	Subjects []string
	Failures []database.Delivery
}

// serveDeliveries shows how each channel stands, after it has sent a test through any whose button was pressed.
func (d *Desk) serveDeliveries(w http.ResponseWriter, r *http.Request) {
	page := deliveriesPage{frame: d.frame("Deliveries"), Address: r.PostFormValue("email")}
	code := http.StatusOK
	for _, channel := range d.Notifier.Channels() {
		page.Channels = append(page.Channels, channelView{Channel: channel, Subjects: d.Page.Overview().Subjects(channel.Groups)})
		if channel.Key == r.PostFormValue("test") {
			code = d.test(r.Context(), channel, &page)
		}
	}
	page.IsCurrent = d.withDB(r.Context(), func(ctx context.Context, db *database.DB) error {
		backlogs, err := db.Backlogs(ctx)
		if err != nil {
			return err
		}
		for i := range page.Channels {
			view := &page.Channels[i]
			view.Backlog = backlogs[view.Key]
			if view.Failing+view.GivenUp == 0 {
				continue
			}
			view.Failures, err = db.Failures(ctx, view.Key, maxListed)
			if err != nil {
				return err
			}
		}
		return nil
	})
	d.writePage(w, code, d.deliveries, page)
}

// test puts the outcome of a test on the page, and returns its status code.
func (d *Desk) test(ctx context.Context, channel notify.Channel, page *deliveriesPage) int {
	address, isAddress := subscribers.ParseAddress(page.Address)
	if channel.Format == "" && !isAddress {
		page.Fault = "That is not one email address. Write it as name@example.com."
		return http.StatusBadRequest
	}
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	err := d.Notifier.Test(ctx, channel, address)
	if err != nil {
		page.Fault = format.Capitalize(channel.Name) + ": " + err.Error()
		return http.StatusBadGateway
	}
	page.Done = format.Capitalize(channel.Name) + ": the test was accepted."
	return http.StatusOK
}

// failing returns how many deliveries of events wait in channels that fail, or 0 if the database cannot say at once.
func (d *Desk) failing(ctx context.Context) (count int) {
	if d.Notifier == nil {
		return 0
	}
	db, err := d.Page.DB()
	if err != nil {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	backlogs, _ := db.Backlogs(ctx)
	for _, channel := range d.Notifier.Channels() {
		backlog := backlogs[channel.Key]
		if channel.Key != database.Confirmations && backlog.Failing > 0 {
			count += backlog.Waiting
		}
	}
	return count
}
