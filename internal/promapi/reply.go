package promapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/cluster-health/cluster-health/internal/series"
)

// maxWarnings is the most warnings kept from one reply, so that a store cannot fill the log.
const maxWarnings = 5

// reply is the state of decoding one response. Keys come in any order, so the
// status can be judged only at the end.
type reply struct {
	*stream
	visit func(series.Series) error

	status, message string
	hasMatrix       bool
	warnings        []string
	current         series.Series // reused for each series
}

// decodeReply calls visit for each series, and returns the warnings. It fails unless the reply is a complete, successful matrix.
func decodeReply(body io.Reader, redactor redactor, visit func(series.Series) error) ([]string, error) {
	r := &reply{stream: newStream(body, redactor), visit: visit}
	err := r.object("the reply's object", []field{
		{key: "status", required: true, read: func() (err error) { r.status, err = r.text("the status"); return err }},
		{key: "error", read: r.readMessage},
		{key: "isPartial", read: r.readPartial},
		{key: "warnings", read: r.readWarnings},
		{key: "data", read: r.readData},
	})
	switch {
	case err != nil && (r.status == "" || r.status == "success"): // With a failed status, the store's own reason is more useful.
		return nil, err
	case r.status != "success":
		return nil, fmt.Errorf("the store answered with status %q: %s; check the query and the store's logs",
			redactor.excerpt(r.status), cmp.Or(r.message, "no reason given"))
	case !r.hasMatrix:
		return nil, malformed(`it has no "data"`)
	}
	return r.warnings, r.end()
}

func (r *reply) readMessage() (err error) {
	r.message, err = r.logText()
	return err
}

func (r *reply) readWarnings() error {
	if r.json.PeekKind() != '[' {
		return r.skip()
	}
	return r.each('[', "the warnings", func() error {
		warning, err := r.logText()
		if warning != "" && len(r.warnings) < maxWarnings {
			r.warnings = append(r.warnings, warning)
		}
		return err
	})
}

// logText reads a string that is meant only for the log. A value of any other kind is skipped, and is no error.
func (r *reply) logText() (string, error) {
	if r.json.PeekKind() != '"' {
		return "", r.skip()
	}
	text, err := r.text("text")
	return r.redactor.excerpt(text), err
}

func (r *reply) readPartial() error {
	token, err := r.next()
	if err != nil || token.Kind() == 'f' || token.Kind() == 'n' {
		return err
	}
	return errors.New("the reply is partial (isPartial), so its numbers may be wrong; " +
		"bring back the store's missing storage nodes")
}

func (r *reply) readData() error {
	if r.json.PeekKind() == 'n' {
		return r.skip()
	}
	r.hasMatrix = true
	return r.object("the data", []field{
		{key: "resultType", required: true, read: r.readResultType},
		{key: "result", required: true, read: r.readResult},
	})
}

func (r *reply) readResultType() error {
	resultType, err := r.text("the result type")
	if err == nil && resultType != "matrix" {
		return malformed("its result type is %q, not matrix", r.redactor.excerpt(resultType))
	}
	return err
}

func (r *reply) readResult() error {
	fields := []field{
		{key: "metric", required: true, read: func() error { return r.each('{', "the labels", r.readLabel) }},
		{key: "values", required: true, read: r.readPoints},
		{key: "histograms", read: func() error {
			return errors.New("a series holds histograms, not numbers; reduce them, as in: histogram_fraction(...)")
		}},
	}
	return r.each('[', "the list of series", func() error {
		r.current = series.Series{Labels: r.current.Labels[:0], Points: r.current.Points[:0]}
		if err := r.limited(func() error { return r.object("a series", fields) }); err != nil {
			return err
		}
		return r.visit(r.current)
	})
}

func (r *reply) readLabel() error {
	name, err := r.text("a label name")
	if err != nil {
		return err
	}
	value, err := r.text("a label's text")
	r.current.Labels = append(r.current.Labels, series.Label{Name: name, Value: value})
	return err
}

func (r *reply) readPoints() error {
	if r.json.PeekKind() == 'n' {
		return r.skip()
	}
	return r.each('[', "the list of points", r.readPoint)
}

func (r *reply) readPoint() error {
	if _, err := r.expect('[', "a [time, value] pair"); err != nil {
		return err
	}
	token, err := r.expect('0', "a timestamp")
	if err != nil {
		return err
	}
	var point series.Point
	if point.Time, err = token.Float(); err != nil {
		return malformed("a timestamp is too large")
	}
	if token, err = r.expect('"', "a value in quotes"); err != nil {
		return err
	}
	if point.Value, err = strconv.ParseFloat(token.String(), 64); err != nil {
		return fmt.Errorf("the value %q is not a number; check the store and any proxy that rewrites its replies",
			r.redactor.excerpt(token.String()))
	}
	r.current.Points = append(r.current.Points, point)
	_, err = r.expect(']', "the end of a [time, value] pair")
	return err
}
