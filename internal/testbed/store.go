package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"
)

// Store is a running VictoriaMetrics.
type Store struct {
	*Process
	URL string
}

// StartStore runs VictoriaMetrics on a free loopback port, with its data in dir.
// Its cache is on, as in production, so Load a series before any query reads it.
// The given flags override the defaults.
func StartStore(ctx context.Context, program, dir string, flags ...string) (*Store, error) {
	defaults := []string{"-httpListenAddr=127.0.0.1:0", "-storageDataPath=" + dir, "-retentionPeriod=2y"}
	process, err := Start(program, nil, append(defaults, flags...)...)
	if err != nil {
		return nil, err
	}
	address, err := process.Await(ctx, `started server at (http://127\.0\.0\.\d+:\d+)/`)
	if err != nil {
		_ = process.Stop(os.Kill)
		return nil, err
	}
	return &Store{Process: process, URL: address}, nil
}

// Series is samples to load, in the store's import format. Labels includes __name__.
type Series struct {
	Labels     map[string]string `json:"metric"`
	Timestamps []int64           `json:"timestamps"`
	Values     []float64         `json:"values"`
}

// Add appends a sample.
func (s *Series) Add(at time.Time, value float64) {
	s.Timestamps = append(s.Timestamps, at.UnixMilli())
	s.Values = append(s.Values, value)
}

// Import sends samples to the store. Queries see them a moment later.
func (s *Store) Import(ctx context.Context, all ...Series) error {
	var lines bytes.Buffer
	for _, series := range all {
		if len(series.Values) == 0 {
			continue
		}
		if err := json.NewEncoder(&lines).Encode(series); err != nil {
			return err
		}
	}
	_, err := s.post(ctx, "/api/v1/import", &lines)
	return err
}

// Load imports series, and returns once a search finds every sample.
// No series with the same metric name may have been loaded before.
func (s *Store) Load(ctx context.Context, all ...Series) error {
	if err := s.Import(ctx, all...); err != nil {
		return err
	}
	search := url.Values{"start": {"1"}, "end": {time.Now().UTC().AddDate(0, 0, 2).Format(time.RFC3339)}}
	want := 0
	for _, series := range all {
		if name := series.Labels["__name__"]; !slices.Contains(search["match[]"], name) {
			search.Add("match[]", name)
		}
		want += len(series.Values)
	}
	found := 0
	err := Poll(ctx, func() (done bool, err error) {
		_, err = s.post(ctx, "/internal/force_flush", nil)
		if err == nil {
			found, err = s.countSamples(ctx, search)
		}
		return found == want, err
	})
	if err != nil {
		return fmt.Errorf("the store shows %d of %d samples: %w", found, want, err)
	}
	return nil
}

func (s *Store) countSamples(ctx context.Context, search url.Values) (int, error) {
	lines, err := s.post(ctx, "/api/v1/export?"+search.Encode(), nil)
	count := 0
	for line := range bytes.Lines(lines) {
		var series struct{ Timestamps []int64 }
		err = errors.Join(err, json.Unmarshal(line, &series))
		count += len(series.Timestamps)
	}
	return count, err
}

func (s *Store) post(ctx context.Context, path string, body io.Reader) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, body)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("POST %s: %s: %s", path, resp.Status, reply)
	}
	return reply, err
}
