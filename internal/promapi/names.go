package promapi

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
)

// MetricNames returns the names of some metrics that the store's index lists between two Unix times.
// An index is coarse, and outlives the samples, so only a query can confirm that they are there.
func (c *Client) MetricNames(ctx context.Context, start, end int64, limit int) ([]string, error) {
	const maxBytes = 16 << 20 // An older store ignores the limit.
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	params := url.Values{
		"start": {strconv.FormatInt(start, 10)},
		"end":   {strconv.FormatInt(end, 10)},
		"limit": {strconv.Itoa(limit)},
	}
	maps.Copy(params, c.params)
	address := c.endpoint.JoinPath("../label/__name__/values")
	address.RawQuery = params.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, c.transportError(err)
	}
	body, err := c.do(req)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var reply struct{ Data []string }
	if json.NewDecoder(io.LimitReader(body, maxBytes)).Decode(&reply) != nil {
		return nil, malformed("it is not a list of names")
	}
	return reply.Data[:min(len(reply.Data), limit)], nil
}
