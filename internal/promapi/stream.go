package promapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxReplyBytes = 256 << 20
	// maxValueBytes bounds a series, and each token outside one, and so the decoder's memory.
	maxValueBytes = 1 << 20
)

// limitError tells a limit of ours from a failure of the connection.
type limitError string

func (e limitError) Error() string { return string(e) }

const (
	errReplyTooLarge limitError = "the reply is over the limit of 256 MiB; narrow the query, or split the group"
	errValueTooLarge limitError = "a series or other single value in the reply is over the limit of 1 MiB; " +
		"keep one short label, as in: avg by (node) (...)"
)

// boundedReader fails at the end of the current value's allowance, and past maxReplyBytes.
type boundedReader struct {
	body          io.Reader
	read, allowed int64
}

func (r *boundedReader) Read(p []byte) (int, error) {
	if r.read >= r.allowed {
		return 0, errValueTooLarge
	}
	n, err := r.body.Read(p[:min(int64(len(p)), r.allowed-r.read)])
	r.read += int64(n)
	if r.read > maxReplyBytes {
		return 0, errReplyTooLarge
	}
	return n, err
}

// stream reads JSON token by token, within the size limits.
type stream struct {
	json     *jsontext.Decoder
	reader   *boundedReader
	redactor redactor
	held     bool // the tokens being read share one allowance
}

func newStream(body io.Reader, redactor redactor) *stream {
	reader := &boundedReader{body: body, allowed: maxValueBytes}
	return &stream{
		// The decoder's own duplicate check would remember every key of an endless object.
		json:     jsontext.NewDecoder(reader, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)),
		reader:   reader,
		redactor: redactor,
	}
}

// next returns a token that is valid until the following read.
func (s *stream) next() (jsontext.Token, error) {
	token, err := s.json.ReadToken()
	if err != nil {
		return token, s.explain(err)
	}
	if !s.held {
		s.reader.allowed = s.json.InputOffset() + maxValueBytes
	}
	return token, nil
}

// expect is next for a token that must be of one kind. what names it in the error.
func (s *stream) expect(kind jsontext.Kind, what string) (jsontext.Token, error) {
	token, err := s.next()
	if err == nil && token.Kind() != kind {
		err = malformed("found %s in place of %s", s.redactor.excerpt(token.String()), what)
	}
	return token, err
}

func (s *stream) text(what string) (string, error) {
	token, err := s.expect('"', what)
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

// each reads an array or object. It calls item, which must consume one element or member, until the end.
func (s *stream) each(open jsontext.Kind, what string, item func() error) error {
	if _, err := s.expect(open, what); err != nil {
		return err
	}
	for kind := s.json.PeekKind(); kind != ']' && kind != '}'; kind = s.json.PeekKind() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := s.next()
	return err
}

// field is a key of an object, and the function that reads its value.
type field struct {
	key      string
	required bool
	read     func() error
}

// object reads the given fields, in any order and at most once each, and skips other keys.
func (s *stream) object(what string, fields []field) error {
	var seen uint
	err := s.each('{', what, func() error {
		key, err := s.text("a key")
		if err != nil {
			return err
		}
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == key })
		if i < 0 {
			return s.skip()
		}
		if seen&(1<<i) != 0 {
			return malformed("%s has %q twice", what, key)
		}
		seen |= 1 << i
		return fields[i].read()
	})
	if err != nil {
		return err
	}
	for i, f := range fields {
		if f.required && seen&(1<<i) == 0 {
			return malformed("%s has no %q", what, f.key)
		}
	}
	return nil
}

// limited gives the value that was just peeked at, and that read consumes, one allowance as a whole.
func (s *stream) limited(read func() error) error {
	unread := s.json.UnreadBuffer()
	separator := len(unread) - len(bytes.TrimLeft(unread, ", \t\r\n"))
	s.reader.allowed += int64(separator)
	s.held = true
	err := read()
	s.held = false
	s.reader.allowed = s.json.InputOffset() + maxValueBytes
	return err
}

func (s *stream) skip() error {
	for depth := s.json.StackDepth(); ; {
		if _, err := s.next(); err != nil || s.json.StackDepth() == depth {
			return err
		}
	}
}

// end reads to the end of the body, which is where a gzip checksum or a short length shows.
func (s *stream) end() error {
	_, err := s.json.ReadToken()
	switch {
	case err == nil:
		return malformed("more data follows the reply")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return s.explain(err)
	}
}

func (s *stream) explain(err error) error {
	if limit, ok := errors.AsType[limitError](err); ok {
		return limit
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return malformed("bad JSON at byte %d: %s", syntax.ByteOffset, s.redactor.excerpt(syntax.Err.Error()))
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return unavailable{fmt.Errorf("the reply is cut off after %d bytes (%s); check the store's logs and any proxy in front of it",
		s.reader.read, s.redactor.excerpt(err.Error()))}
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("the reply is not a range query result: %s; %s", fmt.Sprintf(format, args...), checkBaseURL)
}
