package promapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// unreachable explains a request that got no response.
func (c *Client) unreachable(err error) error {
	// The wrapper repeats the URL, whose user name may be a token.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return fmt.Errorf("cannot reach the store: %s; check METRICS_URL and that the store is running",
		c.redactor.excerpt(err.Error()))
}

// refused explains a response other than 200.
func (c *Client) refused(resp *http.Response) error {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	if target, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		// The parameters of a login redirect carry tokens.
		bare := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}
		return fmt.Errorf("the store answered %s, a redirect to %s, which is not followed; "+
			"set METRICS_URL to an address that answers queries itself, with no login page in front",
			status, c.redactor.excerpt(bare.String()))
	}
	if message := c.redactor.excerpt(errorMessage(resp.Body)); message != "" {
		status += ": " + message
	}
	return fmt.Errorf("the store answered %s; %s", status, remedyFor(resp.StatusCode))
}

// errorMessage reads an error body, which may be JSON, plain text or nothing.
func errorMessage(body io.Reader) string {
	text, err := io.ReadAll(io.LimitReader(body, maxValueBytes+1))
	if err != nil || len(text) > maxValueBytes {
		// A cut could fall inside a secret, which would then escape the redactor.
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
		return "check the credentials in METRICS_URL"
	case status == http.StatusBadRequest:
		// VictoriaMetrics answers an unknown path with 400, and old vmauth a wrong password.
		return "check the query, and the base path and credentials in METRICS_URL"
	case status == http.StatusUnprocessableEntity:
		return "correct the query, or raise the store's limit if it names one"
	case status == http.StatusTooManyRequests:
		return "raise the store's limits, or REFRESH_SECS"
	case status >= http.StatusInternalServerError:
		return "check the store's health and logs"
	default:
		return checkBaseURL
	}
}

const checkBaseURL = "check that METRICS_URL is the store's base URL, the part before /api/v1 " +
	"(on a VictoriaMetrics cluster it ends in /select/<tenant>/prometheus)"
