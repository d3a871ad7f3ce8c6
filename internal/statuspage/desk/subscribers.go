package desk

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

// maxListed is how many subscribers a page has, and how many failures of one channel.
const maxListed = 100

// subscribersPage is what subscribers.html shows.
type subscribersPage struct {
	frame
	Query, Removed string
	Total, More    int
	Listed         []subscriberView
}

type subscriberView struct {
	subscribers.Subscriber
	Subjects []string
}

// serveSubscribers lists those whose address has some text, after it has removed any whose button was pressed.
func (d *Desk) serveSubscribers(w http.ResponseWriter, r *http.Request) {
	page := subscribersPage{frame: d.frame("Subscribers"), Query: strings.ToLower(strings.TrimSpace(r.FormValue("q")))}
	var all []subscribers.Subscriber
	ok := d.withDB(r.Context(), func(ctx context.Context, db *database.DB) (err error) {
		all, err = db.Subscribers(ctx)
		if err != nil {
			return err
		}
		place := slices.IndexFunc(all, func(s subscribers.Subscriber) bool { return s.Token == r.PostFormValue("remove") })
		if place < 0 {
			return nil
		}
		removed := all[place]
		page.Removed = removed.Address
		all = slices.Delete(all, place, place+1)
		_, err = db.Unsubscribe(ctx, removed.Token)
		return err
	})
	if !ok {
		writeRefusal(w, databaseAway())
		return
	}
	page.Total = len(all)
	for _, s := range all {
		switch {
		case !strings.Contains(s.Address, page.Query):
		case len(page.Listed) == maxListed:
			page.More++
		default:
			page.Listed = append(page.Listed, subscriberView{s, d.Page.Overview().Subjects(s.Rows)})
		}
	}
	d.writePage(w, http.StatusOK, d.subscribers, page)
}
