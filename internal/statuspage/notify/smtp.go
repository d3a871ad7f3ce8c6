package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/textproto"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	mailConnections = 8
	// A connection may take smtpTimeout to open. A mail may take longer, since one that is cut off at its end may arrive and be sent again.
	smtpTimeout = 20 * time.Second
	mailTimeout = 2 * time.Minute
)

// server sends through one SMTP server, and keeps its connections for the next mail.
type server struct {
	url  *url.URL
	helo string
	idle chan *connection
}

type connection struct {
	net.Conn
	client  *mail.Client
	session *smtp.Client
}

func newServer(address *url.URL, helo string) *server {
	return &server{url: address, helo: helo, idle: make(chan *connection, mailConnections+1)}
}

func (s *server) send(ctx context.Context, message *mail.Msg, address string) *failure {
	select {
	case c := <-s.idle:
		failed := s.sendOn(c, message, address)
		if failed == nil || !failed.isGeneral { // Servers end a connection after some mails.
			return failed
		}
	default:
	}
	c, err := s.dial(ctx)
	if err != nil {
		return &failure{text: "SMTP_URL: " + s.whyNoSession(err), isGeneral: true}
	}
	return s.sendOn(c, message, address)
}

// noSuchMailbox matches the codes of RFC 3463 that blame the recipient. Any other refusal may come from a fault that can be mended.
var noSuchMailbox = regexp.MustCompile(`\b5\.(1\.([1236]|10)|2\.1)\b`)

func (s *server) sendOn(c *connection, message *mail.Msg, address string) *failure {
	err := c.client.SendWithSMTPClient(c.session, message)
	if err == nil {
		s.keep(c)
		return nil
	}
	refusal, isRefusal := errors.AsType[*mail.SendError](err)
	if !isRefusal {
		refusal = &mail.SendError{Reason: mail.ErrConnCheck}
	}
	words, _, _ := strings.Cut(err.Error(), ", affected ")
	failed := &failure{text: "the mail server has not taken it (" + s.scrub(words, address) + "); its own log may say more"}
	const closing = 421
	switch {
	case refusal.Reason == mail.ErrConnCheck, refusal.Reason == mail.ErrSMTPMailFrom, refusal.ErrorCode() == closing:
		failed.isGeneral = true
	case refusal.Reason == mail.ErrSMTPDataClose: // That is where a provider asks for less haste.
		failed.isGeneral = refusal.IsTemp()
	case refusal.Reason == mail.ErrSMTPRcptTo && refusal.ErrorCode() != 0:
		failed.isFinal = !refusal.IsTemp() && noSuchMailbox.MatchString(words)
		s.keep(c)
		return failed
	}
	_ = c.Close()
	return failed
}

func (s *server) keep(c *connection) {
	select {
	case s.idle <- c:
	default:
		c.quit()
	}
}

// hangUp ends the connections that are not in use.
func (s *server) hangUp() {
	for {
		select {
		case c := <-s.idle:
			c.quit()
		default:
			return
		}
	}
}

func (c *connection) quit() {
	_ = c.client.CloseWithSMTPClient(c.session) // Its mails have been accepted.
	_ = c.Close()
}

func (s *server) dial(ctx context.Context) (_ *connection, err error) {
	isImplicit := s.url.Scheme == "smtps"
	isLoopback := web.IsLoopback(s.url.Hostname())
	// A relay on this machine seldom has a certificate for that name, and there STARTTLS guards nothing.
	secure := &tls.Config{ServerName: s.url.Hostname(), InsecureSkipVerify: isLoopback && !isImplicit}
	c := &connection{}
	options := []mail.Option{
		mail.WithHELO(s.helo),
		mail.WithTimeout(mailTimeout),
		mail.WithoutNoop(),
		mail.WithoutRset(),
		mail.WithTLSConfig(secure),
		mail.WithTLSPolicy(s.startTLS()),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return c.Conn, nil }),
	}
	if s.url.User != nil { // startTLS has seen to the encryption.
		password, _ := s.url.User.Password()
		options = append(options, mail.WithUsername(s.url.User.Username()), mail.WithPassword(password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc))
	}
	c.client, err = mail.NewClient(s.url.Hostname(), options...)
	if err != nil {
		return nil, err
	}

	// The connection is ours, since the library would leave it open after a failed greeting.
	ctx, cancel := context.WithTimeout(ctx, smtpTimeout)
	defer cancel()
	c.Conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.url.Hostname(), s.port()))
	if err != nil {
		return nil, err
	}
	if isImplicit {
		c.Conn = tls.Client(c.Conn, secure)
	}
	keepOpen := context.AfterFunc(ctx, func() { _ = c.Close() })
	c.session, err = c.client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	keepOpen()
	return c, nil
}

// startTLS says when to ask for TLS. A login leaves this machine only with it.
func (s *server) startTLS() mail.TLSPolicy {
	switch {
	case s.url.Scheme == "smtps":
		return mail.NoTLS // It has that already.
	case s.url.User != nil && !web.IsLoopback(s.url.Hostname()):
		return mail.TLSMandatory
	}
	return mail.TLSOpportunistic
}

func (s *server) port() string {
	switch {
	case s.url.Port() != "":
		return s.url.Port()
	case s.url.Scheme == "smtps":
		return "465"
	case s.url.User != nil:
		return "587"
	}
	return "25"
}

func (s *server) whyNoSession(err error) string {
	reply, isReply := errors.AsType[*textproto.Error](err)
	_, isOfCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isReply && strings.HasPrefix(err.Error(), "SMTP AUTH"): // Its words may repeat the login, in any encoding.
		return "the server refuses the login, with the code " + strconv.Itoa(reply.Code) + "; check the user and the password, and percent-encode any of @ / ? # % in them"
	case isOfCertificate:
		return "the server's certificate is not trusted (" + s.scrub(err.Error(), "") + "); check the host, or give its authority in SSL_CERT_FILE"
	case strings.Contains(err.Error(), "does not support STARTTLS"):
		return "the server offers no TLS, so the login was not sent; use smtps://, or a port that has STARTTLS"
	case errors.Is(err, context.DeadlineExceeded):
		return "the server has not answered within " + smtpTimeout.String() + "; check the port, and whether it needs smtps://"
	}
	return "no mail can be sent (" + s.scrub(err.Error(), "") + "); check the host, the port, and whether it needs smtp:// or smtps://"
}

// scrub takes addresses and the password out of a server's words. Some servers repeat only the part of an address before the @.
func (s *server) scrub(text, address string) string {
	password, _ := s.url.User.Password()
	local, _, _ := strings.Cut(address, "@")
	if password != "" {
		text = strings.ReplaceAll(text, password, safetext.Mask)
	}
	private := `\S*@\S*`
	if local != "" {
		private += `|\b` + regexp.QuoteMeta(local) + `\b`
	}
	return safetext.Excerpt(regexp.MustCompile(`(?i)`+private).ReplaceAllString(text, safetext.Mask))
}
