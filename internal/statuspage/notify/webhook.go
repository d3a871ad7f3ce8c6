package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/web/retryafter"
)

// The formats of a webhook.
const (
	JSON  = "json"
	Slack = "slack"
)

const webhookTimeout = 10 * time.Second

// Webhook is an address that gets events. Any part of its URL may be a secret.
type Webhook struct {
	URL    string
	Format string
	Signer *standardwebhooks.Webhook // nil if it has no secret
	Groups []notices.Target          // none for all
}

func (h Webhook) channel(name string, site html.Site) Channel {
	return Channel{
		Key:    ids.Of("webhook", h.URL).Short(),
		Kind:   webhookKind,
		Name:   name,
		Format: h.Format,
		Groups: h.Groups,
		slots:  1,
		send: func(ctx context.Context, d database.Delivery) *failure {
			var body any = jsonBodyOf(*d.Message, site)
			if h.Format == Slack {
				body = slackBodyOf(*d.Message, site)
			}
			return h.post(ctx, d.Message.ID.Short(), body)
		},
	}
}

func (h Webhook) post(ctx context.Context, id string, value any) *failure {
	body, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // Our types hold only plain values.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return &failure{text: "its url cannot be used; correct it"}
	}
	now := time.Now() // The receiver holds it against its own clock.
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "cluster-health")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if h.Signer != nil {
		signature, _ := h.Signer.Sign(id, now, body) // It never fails.
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	client := http.Client{
		Timeout: webhookTimeout,
		// A redirect would turn the post into a read, which then seems to have worked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return &failure{text: whyNoAnswer(err)}
	}
	defer response.Body.Close()
	const maxReply = 64 << 10
	_, _ = io.CopyN(io.Discard, response.Body, maxReply) // so that the connection can be used again
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	return &failure{
		text:       fmt.Sprintf("it answers %d %s; check its url, format and secret, and the receiver's log", response.StatusCode, http.StatusText(response.StatusCode)),
		retryAfter: retryafter.Parse(response.Header),
	}
}

// whyNoAnswer has only fixed texts, since those of errors repeat the URL or its host.
func whyNoAnswer(err error) string {
	_, isOfName := errors.AsType[*net.DNSError](err)
	_, isOfCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isOfName:
		return "its host cannot be found; check its url"
	case isOfCertificate:
		return "its certificate is not trusted; check its url, or give its authority in SSL_CERT_FILE"
	case os.IsTimeout(err):
		return "it has not answered within " + webhookTimeout.String() + "; check that it runs, and that no firewall is in the way"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "it refuses the connection; check that it runs, and the port in its url"
	}
	return "the connection has failed; check the network, and whether its url needs http or https"
}
