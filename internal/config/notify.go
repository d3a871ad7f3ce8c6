package config

import (
	"errors"
	"net/mail"
	"net/url"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
)

const smtpVariable = "SMTP_URL"

// Notify holds the settings of the webhooks and the mail.
type Notify struct {
	Webhooks []notify.Webhook
	Mail     *notify.Mail // nil if it is off
}

// loadNotify returns nil if neither is set. The groups are those that a webhook can name.
func loadNotify(s settings, variables map[string]string, groups notices.Directory, found *findings) *Notify {
	hasMail := variables[smtpVariable] != ""
	if !hasMail && variables["MAIL_FROM"] != "" {
		found.warn("MAIL_FROM", "no mail is sent without SMTP_URL; set that, or unset this")
	}
	if !hasMail && s.WebhooksFile == "" {
		return nil
	}
	var n Notify
	if s.WebhooksFile != "" {
		requireFor(webhooksVariable, "a webhook", s, variables, found)
		n.Webhooks = loadWebhooks(s.WebhooksFile, groups, found)
	}
	if hasMail {
		requireFor(smtpVariable, "mail", s, variables, found, "MAIL_FROM", "PAGE_URL")
		n.Mail = &notify.Mail{Server: s.SMTPURL.url, From: s.MailFrom.address}
	}
	return &n
}

// smtpURL is that of a mail server. It may have a password, so its error does not repeat it.
type smtpURL struct{ url *url.URL }

func (s *smtpURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	invalid := errors.New("not the URL of a mail server; write smtp://host:587 or smtps://user:password@host, " +
		"with nothing after the port, and percent-encode any of / ? # % in the login")
	if err != nil {
		return invalid
	}
	port, isPort := parsePort(u.Port())
	hasBadPort := u.Port() != "" && (!isPort || port == 0)
	// A parser takes a /, ? or # in a password for the end of the host, and the start would be printed as its name.
	hasMore := strings.TrimPrefix(u.Path, "/") != "" || strings.ContainsAny(string(text), "?#")
	isSMTP := u.Scheme == "smtp" || u.Scheme == "smtps"
	if !isSMTP || u.Hostname() == "" || hasBadPort || hasMore {
		return invalid
	}
	s.url = u
	return nil
}

// sender is an address, with or without a name.
type sender struct{ address *mail.Address }

func (s *sender) UnmarshalText(text []byte) (err error) {
	s.address, err = mail.ParseAddress(string(text))
	if err != nil {
		return badValue(text, `is not one address; write status@example.com, or "Example, Inc." <status@example.com>`)
	}
	return nil
}
