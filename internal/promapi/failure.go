package promapi

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/cluster-health/cluster-health/internal/web/retryafter"
)

// unavailableError marks a failure of the store itself, for which the query and the credentials are not to blame.
type unavailableError struct{ error }

// IsUnavailable reports whether an error means that the store is down or busy: no connection, a lost one,
// a timeout, 429 or 5xx. Any other failure is likely to last until a setting is changed.
func IsUnavailable(err error) bool {
	return errors.As(err, new(unavailableError))
}

// IsUnknownFunction reports whether the store refused a query for a function that it lacks, as one that has only PromQL does.
func IsUnknownFunction(err error) bool {
	return err != nil && !IsUnavailable(err) && strings.Contains(err.Error(), "unknown function")
}

// transportError explains a request that got no response.
func (c *Client) transportError(err error) error {
	// Unwrap a url.Error, because it repeats the URL, whose user name may be a token.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if refusal, ok := errors.AsType[tunnelError](err); ok {
		return markByStatus(refusal.status, refusal.header, fmt.Errorf("cannot reach the store: %w; "+
			"check METRICS_URL, and the address and credentials in HTTPS_PROXY", refusal))
	}
	explained := func(remedy string) error {
		return fmt.Errorf("cannot reach the store: %s; %s", c.redactor.excerpt(err.Error()), remedy)
	}
	var step string
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		step = failure.Op
	}
	asked := c.certRequestVersion.Load()
	isAlert := step == "remote error" || step == "local error"
	isConnected := step != "dial" && step != "proxyconnect"
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return explained("set METRICS_CA_FILE to the CA of the store's certificate, and use a host that it names in METRICS_URL")
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return explained("that port does not speak TLS, so check the scheme and port in METRICS_URL")
	// Under TLS 1.3 the refusal comes after the handshake, and may look like any broken connection.
	case asked != 0 && isAlert, asked >= tls.VersionTLS13 && isConnected:
		return explained("it asks for a client certificate, so set METRICS_CERT_FILE and METRICS_KEY_FILE to one that it trusts; " +
			"if they are, check that the store behind any TLS proxy is running")
	case isAlert:
		return explained("check the host in METRICS_URL, and that the store offers TLS 1.2 or later")
	}
	unavailable := unavailableError{explained("check METRICS_URL and that the store is running")}
	if isConnected || errors.Is(err, syscall.ECONNRESET) {
		return turnedAwayError{unavailableError: unavailable}
	}
	return unavailable // With no connection the store is down and not busy, so the query fails at once.
}

// tunnelError is the response with which a proxy refused CONNECT. net/http would keep only the text of its status.
type tunnelError struct {
	status int
	header http.Header
}

func (e tunnelError) Error() string { return "the proxy answered " + statusLine(e.status) }

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode != http.StatusOK {
		return tunnelError{resp.StatusCode, resp.Header}
	}
	return nil
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// markByStatus marks an error as unavailable, and perhaps as turned away, if the HTTP status says that the server is down or busy.
func markByStatus(status int, header http.Header, err error) error {
	mayPass := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	switch {
	case slices.Contains(mayPass, status):
		return turnedAwayError{
			unavailableError: unavailableError{err},
			isAlive:          status == http.StatusTooManyRequests,
			retryAfter:       retryafter.Parse(header),
		}
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return unavailableError{err}
	}
	return err
}

// statusError explains a response other than 200.
func (c *Client) statusError(resp *http.Response) error {
	status := statusLine(resp.StatusCode)
	target, err := resp.Location()
	if err == nil && resp.StatusCode/100 == 3 {
		// Leave out the parameters, which in a login redirect carry tokens.
		bare := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}
		return fmt.Errorf("the store answered %s, a redirect to %s, which is not followed; "+
			"set METRICS_URL to an address that answers queries itself, with no login page in front",
			status, c.redactor.excerpt(bare.String()))
	}
	if message := c.redactor.excerpt(errorMessage(resp.Body)); message != "" {
		status += ": " + message
	}
	return markByStatus(resp.StatusCode, resp.Header, fmt.Errorf("the store answered %s; %s", status, remedyFor(resp.StatusCode)))
}

// errorMessage reads an error body, which may be JSON, plain text or nothing.
func errorMessage(body io.Reader) string {
	text, err := io.ReadAll(io.LimitReader(body, maxValueBytes+1))
	if err != nil || len(text) > maxValueBytes {
		// Drop a partial body. It could end inside a secret, which the redactor would then miss.
		return ""
	}
	var reply struct{ Error string }
	if json.Unmarshal(text, &reply) == nil && reply.Error != "" {
		return reply.Error
	}
	return string(text)
}

func remedyFor(status int) string {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "check the credentials in METRICS_URL, METRICS_TOKEN_FILE or METRICS_HEADERS"
	case status == http.StatusProxyAuthRequired:
		return "check the credentials in HTTP_PROXY"
	case status == http.StatusBadRequest:
		// VictoriaMetrics answers an unknown path with 400, and old vmauth wrong credentials.
		return "check the query, and the base path in METRICS_URL, and any credentials"
	case status == http.StatusUnprocessableEntity:
		return "correct the query, or raise the store's limit if it names one"
	case status == http.StatusTooManyRequests:
		return "raise the store's limits, or REFRESH_SECS"
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return "check the store's health and logs"
	default:
		return checkBaseURL
	}
}

const checkBaseURL = "check that METRICS_URL is the store's base URL, the part before /api/v1 " +
	"(on a VictoriaMetrics cluster it ends in /select/<tenant>/prometheus)"
