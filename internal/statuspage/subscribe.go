package statuspage

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	confirmPath     = "/" + html.ConfirmPath
	unsubscribePath = "/" + html.UnsubscribePath

	maxFormBytes = 64 << 10
	// formPatience is how long a visitor's request may hold the database.
	formPatience = 10 * time.Second
)

var validToken = regexp.MustCompile(`^[A-Z2-7]{26}$`)

func (s *Service) isOfMail(path string) bool {
	return s.opts.HasMail && (path == subscribePath || path == confirmPath || path == unsubscribePath)
}

// serveSubscription answers a read or a post on one of those paths.
// It takes a post from any site, since no cookie gives it power, and mail providers send one too.
func (s *Service) serveSubscription(w http.ResponseWriter, r *http.Request, page *renderedPage) {
	l := page.site.Locale
	token := r.URL.Query().Get("token")
	isPost := r.Method == http.MethodPost
	switch {
	case r.URL.Path == subscribePath && isPost:
		s.subscribe(w, r, page)
	case r.URL.Path == subscribePath:
		s.serveDocument(w, r, page)
	case !validToken.MatchString(token):
		page.site.refuse(w, r, refusal{
			status:  http.StatusBadRequest,
			text:    "the link is not whole",
			heading: l.Say("The link is not whole"),
			advice:  l.Say("Copy all of it from the email."),
		})
	case !isPost: // Scanners fetch every link, so it only leads to a button.
		s.writeStep(w, r, page, buttonFor(l, r.URL.Path, token))
	case r.URL.Path == confirmPath:
		s.confirm(w, r, page, token)
	default:
		s.unsubscribe(w, r, page, token)
	}
}

func buttonFor(l locale.Locale, path, token string) html.Step {
	step := html.Step{
		Heading: l.Say("Confirm your subscription"),
		Text:    l.Say("One more click, and you will get updates by email."),
		Button:  l.Say("Confirm"),
	}
	if path == unsubscribePath {
		step = html.Step{
			Heading: l.Say("Unsubscribe"),
			Text:    l.Say("You will get no more email from this page, and your address will be deleted."),
			Button:  l.Say("Unsubscribe"),
		}
	}
	step.Action = "." + path + "?token=" + token
	return step
}

func (s *Service) confirm(w http.ResponseWriter, r *http.Request, page *renderedPage, token string) {
	l := page.site.Locale
	err := s.withDB(r.Context(), s.links, func(ctx context.Context, db *database.DB) error {
		isKnown, err := db.Confirm(ctx, token, s.opts.Now().Unix())
		if err == nil && !isKnown {
			return refusal{
				status:  http.StatusNotFound,
				text:    "the link has expired or has been used",
				heading: l.Say("The link has expired or has been used"),
				advice:  l.Say("If you get no updates, subscribe again."),
			}
		}
		return err
	})
	s.conclude(w, r, page, html.Step{Heading: l.Say("You are subscribed"), Text: l.Say("Each email has a link to unsubscribe.")}, err)
}

func (s *Service) unsubscribe(w http.ResponseWriter, r *http.Request, page *renderedPage, token string) {
	l := page.site.Locale
	var found bool
	err := s.withDB(r.Context(), s.links, func(ctx context.Context, db *database.DB) (err error) {
		found, err = db.Unsubscribe(ctx, token)
		return err
	})
	step := html.Step{Heading: l.Say("You are unsubscribed"), Text: l.Say("Your address has been deleted.")}
	if !found {
		step.Heading = l.Say("This link belongs to no subscription")
		step.Text = l.Say("If you have used it before, all is done. If you still get email, use the link in the newest one.")
	}
	s.conclude(w, r, page, step, err)
}

func (s *Service) subscribe(w http.ResponseWriter, r *http.Request, page *renderedPage) {
	l := page.site.Locale
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		page.site.refuse(w, r, refusal{
			status:  http.StatusBadRequest,
			text:    "the form is damaged, or over 64 KiB",
			heading: l.Say("The form could not be read"),
			advice:  l.Say("Send it again. In place of many components, choose their whole group."),
		})
		return
	}
	_ = r.ParseMultipartForm(maxFormBytes) // which a script may send. After a failure the form has no address.
	form := html.SubscribeForm{Email: r.PostForm.Get("email"), Rows: html.TargetsOf(r.PostForm["rows"])}
	address, isAddress := subscribers.ParseAddress(form.Email)
	var again bytes.Buffer // the form with its fault
	err := s.withDB(r.Context(), s.requests, func(ctx context.Context, db *database.DB) error {
		rows := publicRows(page.overview, form.Rows)
		switch {
		case !isAddress:
			form.Fault = l.Say("That is not one email address. Write it as name@example.com.")
		case len(rows) < len(form.Rows):
			form.Fault = l.Say("Some of what you chose is no longer on the page. Choose again.")
		default:
			now := s.opts.Now().Unix()
			confirmation := events.ToConfirm(l, s.opts.Title, page.overview.Subjects(rows), now)
			return db.Request(ctx, subscribers.Subscriber{Address: address, Rows: rows}, confirmation, now)
		}
		form.Rows = rows
		return page.site.Subscribe(&again, page.overview, form)
	})
	if err == nil && form.Fault != "" {
		web.Uncached(w, http.StatusBadRequest, web.HTML, again.Bytes())
		return
	}
	s.conclude(w, r, page, html.Step{
		Heading: l.Say("Check your email"),
		Text:    l.Say("To finish, open the link that we send you. An address gets only one such email a day, so if you have asked before, use that one."),
	}, err)
}

// publicRows returns those of some rows and groups that the page has. So a visitor can put no word into a mail, nor find a hidden row.
func publicRows(overview *status.Overview, wanted []notices.Target) []notices.Target {
	isPublic := map[notices.Target]bool{}
	for _, target := range wanted {
		isPublic[target] = false
	}
	add := func(target notices.Target) {
		_, isWanted := isPublic[target]
		if isWanted {
			isPublic[target] = true
		}
	}
	for _, group := range overview.Groups {
		add(notices.Target{Group: group.Header})
		for _, row := range group.Rows {
			add(notices.Target{Group: group.Header, Name: row.Name})
		}
		for _, listing := range group.Display.Rows { // They are offered even while the store is down.
			if !listing.Hide {
				add(notices.Target{Group: group.Header, Name: listing.Name})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(target notices.Target) bool { return !isPublic[target] })
}

// withDB runs a visitor's change in its turn.
func (s *Service) withDB(ctx context.Context, turns limit, change func(context.Context, *database.DB) error) error {
	db, err := s.DB()
	if err != nil {
		return errBusy
	}
	return turns.run(ctx, func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), formPatience)
		defer cancel()
		return change(ctx, db)
	})
}

// conclude answers a post with the next step, or with why there is none.
func (s *Service) conclude(w http.ResponseWriter, r *http.Request, page *renderedPage, step html.Step, err error) {
	l := page.site.Locale
	reason, isRefusal := errors.AsType[refusal](err)
	switch {
	case err == nil:
		s.writeStep(w, r, page, step)
		return
	case isRefusal:
	case errors.Is(err, database.ErrTooManyRequests):
		w.Header().Set("Retry-After", "3600")
		reason = refusal{
			status:  http.StatusTooManyRequests,
			text:    "too many are subscribing just now",
			heading: l.Say("Too many are subscribing just now"),
			advice:  l.Say("Try again in an hour, or use the feed."),
		}
	default:
		if !errors.Is(err, errBusy) {
			s.opts.Logger.Error("subscription", "result", "failure", "error", err)
		}
		w.Header().Set("Retry-After", "60")
		reason = refusal{
			status:  http.StatusServiceUnavailable,
			text:    "that cannot be saved just now",
			heading: l.Say("That cannot be saved just now"),
			advice:  l.Say("Try again in a minute."),
		}
	}
	page.site.refuse(w, r, reason)
}

func (s *Service) writeStep(w http.ResponseWriter, r *http.Request, page *renderedPage, step html.Step) {
	var body bytes.Buffer
	if err := page.site.Step(&body, step); err != nil {
		page.site.refuse(w, r, page.site.unavailable())
		return
	}
	w.Header().Set("Referrer-Policy", "no-referrer") // The address has a token.
	web.Uncached(w, http.StatusOK, web.HTML, body.Bytes())
}
