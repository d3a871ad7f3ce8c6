package notify

import (
	"context"
	"embed"
	"errors"
	htmltemplate "html/template"
	netmail "net/mail"
	"net/url"
	"strings"
	texttemplate "text/template"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
)

//go:embed templates
var templates embed.FS

// Mail says how mail is sent.
type Mail struct {
	Server *url.URL // smtp:// or smtps://, with any login
	From   *netmail.Address
}

// mailer writes mails, each for one address.
type mailer struct {
	server *server
	from   *netmail.Address
	site   html.Site
	now    func() time.Time
	text   *texttemplate.Template
	html   *htmltemplate.Template
}

func newMailer(settings Mail, site html.Site, now func() time.Time) (*mailer, error) {
	m := &mailer{from: settings.From, site: site, now: now}
	m.server = newServer(settings.Server, m.domain())
	var textErr, htmlErr error
	funcs := texttemplate.FuncMap{"say": site.Say, "language": site.Language}
	m.text, textErr = texttemplate.New("mail.txt").Funcs(funcs).ParseFS(templates, "templates/mail.txt")
	m.html, htmlErr = htmltemplate.New("mail.html").Funcs(funcs).ParseFS(templates, "templates/mail.html")
	return m, errors.Join(textErr, htmlErr)
}

func (m *mailer) domain() string { return m.from.Address[strings.LastIndex(m.from.Address, "@")+1:] }

// letter is what the templates show.
type letter struct {
	*events.Message
	Page, Time        string
	Body              htmltemplate.HTML
	Action            string // the words of Link
	Link, Unsubscribe string
	IsConfirmation    bool
}

func (m *mailer) send(ctx context.Context, d database.Delivery) *failure {
	message, err := m.write(d)
	if err != nil {
		return &failure{text: "the mail cannot be written, which is a bug worth reporting"}
	}
	return m.server.send(ctx, message, d.Address)
}

func (m *mailer) write(d database.Delivery) (*mail.Msg, error) {
	l := letter{
		Message:        d.Message,
		Page:           m.site.Title,
		Time:           m.site.Time(d.Message.At),
		Body:           htmltemplate.HTML(d.Message.HTML),
		Action:         m.site.Say("See it on the status page"),
		Link:           m.site.Link(d.Message.Path),
		Unsubscribe:    m.site.Link(html.UnsubscribePath + "?token=" + d.Token),
		IsConfirmation: d.Message.Kind == events.Confirmation,
	}
	if l.IsConfirmation {
		l.Action = m.site.Say("Confirm")
		l.Link = m.site.Link(html.ConfirmPath + "?token=" + d.Recipient)
	}
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.from)
	message.ToMailAddress(&netmail.Address{Address: d.Address})
	// The subject has no status, since Gmail starts a new thread for each subject.
	message.Subject("[" + l.Page + "] " + shorten(l.Title, maxTitleRunes))
	message.SetDateWithValue(m.now())
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetGenHeaderPreformatted(mail.HeaderListUnsubscribe, "<"+l.Unsubscribe+">")
	message.SetListUnsubscribePost()

	idOf := func(id ids.ID) string {
		return "<" + id.Short() + "." + ids.Of("recipient", d.Recipient).Short() + "@" + m.domain() + ">"
	}
	message.SetGenHeader(mail.HeaderMessageID, idOf(l.ID))
	if l.First != l.ID {
		message.SetGenHeader(mail.HeaderInReplyTo, idOf(l.First))
		message.SetGenHeader(mail.HeaderReferences, idOf(l.Thread)+" "+idOf(l.First))
	} else if l.Thread != l.ID { // The thread is named too, since an update that is dated back becomes the first.
		message.SetGenHeader(mail.HeaderReferences, idOf(l.Thread))
	}
	return message, errors.Join(message.SetBodyTextTemplate(m.text, l), message.AddAlternativeHTMLTemplate(m.html, l))
}
