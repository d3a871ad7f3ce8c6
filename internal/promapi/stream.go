package promapi

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

const (
	maxReplyBytes = 256 << 20
	// maxValueBytes limits each series, and what comes before or after them all. That bounds the decoder's memory.
	maxValueBytes = 1 << 20
)

// boundedReader enforces the limits on the size of a reply.
type boundedReader struct {
	body    io.Reader
	read    int64
	allowed int64 // the offset at which it fails
}

func newBoundedReader(body io.Reader) *boundedReader {
	r := &boundedReader{body: body}
	r.allowValueAt(0)
	return r
}

func (r *boundedReader) allowValueAt(offset int64) {
	r.allowed = offset + maxValueBytes
}

func (r *boundedReader) Read(p []byte) (int, error) {
	room := r.allowed - r.read
	if room <= 0 {
		return 0, finalError{errors.New("a series or other single value in the reply is over the limit of 1 MiB; keep one short label, as in: avg by (node) (...)")}
	}
	n, err := r.body.Read(p[:min(int64(len(p)), room)])
	r.read += int64(n)
	if r.read > maxReplyBytes {
		return 0, finalError{errors.New("the reply is over the limit of 256 MiB; narrow the query, or split the group")}
	}
	return n, err
}

// seriesStream is the list of series in a reply. It hands each on as it arrives, and keeps none.
type seriesStream struct {
	reader    *boundedReader
	visit     func(series.Series) error
	isPresent bool
}

func (s *seriesStream) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	s.isPresent = dec.PeekKind() == '['
	var one struct {
		Labels     labels         `json:"metric"`
		Points     points         `json:"values"`
		Histograms jsontext.Value `json:"histograms"`
	}
	s.reader.allowValueAt(dec.InputOffset())
	return readItems(dec, '[', func() error {
		s.reader.allowValueAt(startOfNextValue(dec))
		one.Labels = one.Labels[:0]
		one.Points = points{list: one.Points.list[:0]}
		if err := json.UnmarshalDecode(dec, &one); err != nil {
			return err
		}
		if one.Histograms != nil {
			return finalError{errors.New("a series holds histograms, not numbers; reduce them, as in: histogram_fraction(...)")}
		}
		if !one.Points.isPresent {
			return finalError{malformed(`a series has no "values"`)}
		}
		if err := s.visit(series.Series{Labels: one.Labels, Points: one.Points.list}); err != nil {
			return finalError{err}
		}
		s.reader.allowValueAt(dec.InputOffset())
		return nil
	})
}

// startOfNextValue returns the offset of the value that has just been peeked at.
func startOfNextValue(dec *jsontext.Decoder) int64 {
	unread := dec.UnreadBuffer()
	separator := len(unread) - len(bytes.TrimLeft(unread, ", \t\r\n"))
	return dec.InputOffset() + int64(separator)
}

// labels is the labels of a series, in the store's order, which a map would lose.
type labels []series.Label

func (l *labels) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return readItems(dec, '{', func() error {
		name, err := readText(dec)
		if err != nil {
			return err
		}
		value, err := readText(dec)
		*l = append(*l, series.Label{Name: name, Value: value})
		return err
	})
}

// points is a list of [time, "value"] pairs. They are most of a reply, so they are read without reflection.
type points struct {
	list      []series.Point
	isPresent bool
}

func (p *points) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	p.isPresent = true
	return readItems(dec, '[', func() error {
		point, err := readPoint(dec)
		p.list = append(p.list, point)
		return err
	})
}

// notANumberError is the text that stands in the place of a point's value.
type notANumberError string

func (notANumberError) Error() string { return "not a number" }

func readPoint(dec *jsontext.Decoder) (point series.Point, err error) {
	if _, err := readToken(dec, '['); err != nil {
		return point, err
	}
	token, err := readToken(dec, '0')
	if err != nil {
		return point, err
	}
	point.Time, err = token.Float()
	if err != nil {
		return point, err
	}
	token, err = readToken(dec, '"')
	if err != nil {
		return point, err
	}
	point.Value, err = strconv.ParseFloat(token.String(), 64)
	if err != nil {
		return point, notANumberError(token.String())
	}
	_, err = readToken(dec, ']')
	return point, err
}

// readItems reads an array or object by calling readItem until its end. It takes null for an empty one.
func readItems(dec *jsontext.Decoder, open jsontext.Kind, readItem func() error) error {
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	if _, err := readToken(dec, open); err != nil {
		return err
	}
	for kind := dec.PeekKind(); kind != ']' && kind != '}'; kind = dec.PeekKind() {
		if err := readItem(); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func readText(dec *jsontext.Decoder) (string, error) {
	token, err := readToken(dec, '"')
	return token.String(), err
}

// readToken returns the next token, which must be of the given kind. It is valid until the following read.
func readToken(dec *jsontext.Decoder, kind jsontext.Kind) (jsontext.Token, error) {
	token, err := dec.ReadToken()
	if err == nil && token.Kind() != kind {
		err = errors.New("a value of the wrong kind")
	}
	return token, err
}
