package promapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// maxWarnings is the most warnings kept from one reply, so that a store cannot fill the log.
const maxWarnings = 5

// reply is the answer to a range query.
type reply struct {
	Status    string   `json:"status"`
	Error     string   `json:"error"`
	IsPartial bool     `json:"isPartial"`
	Warnings  []string `json:"warnings"`
	Data      struct {
		ResultType string       `json:"resultType"`
		Result     seriesStream `json:"result"`
	} `json:"data"`
}

// decodeReply calls visit for each series, and returns the warnings. It fails unless the reply is a complete, successful matrix.
func decodeReply(body io.Reader, redactor redactor, visit func(series.Series) error) ([]string, error) {
	reader := newBoundedReader(body)
	var r reply
	r.Data.Result = seriesStream{reader: reader, visit: visit}
	err := json.UnmarshalRead(reader, &r, jsontext.AllowInvalidUTF8(true))

	// What the store says of its own reply comes first, since it may be the cause of err.
	switch {
	case r.Status != "" && r.Status != "success":
		reason := cmp.Or(redactor.excerpt(r.Error), "no reason given")
		return nil, fmt.Errorf("the store answered with status %q: %s; check the query and the store's logs", redactor.excerpt(r.Status), reason)
	case r.Data.ResultType != "" && r.Data.ResultType != "matrix":
		return nil, malformed("its result type is %q, not matrix", redactor.excerpt(r.Data.ResultType))
	case r.IsPartial:
		return nil, errors.New("the reply is partial (isPartial), so its numbers may be wrong; bring back the store's missing storage nodes")
	case err != nil:
		return nil, explainDecodeError(err, reader.read, redactor)
	case r.Status == "":
		return nil, malformed(`it has no "status"`)
	case r.Data.ResultType == "" || !r.Data.Result.isPresent:
		return nil, malformed(`it has no "data" with a "resultType" and a "result"`)
	}

	warnings := r.Warnings[:min(len(r.Warnings), maxWarnings)]
	for i, warning := range warnings {
		warnings[i] = redactor.excerpt(warning)
	}
	return warnings, nil
}

// finalError is an error that has its cause and remedy already, and only passes through the decoder.
type finalError struct{ error }

// explainDecodeError gives the decoder's error a remedy, and takes any secret out of it.
func explainDecodeError(err error, bytesRead int64, redactor redactor) error {
	if final, ok := errors.AsType[finalError](err); ok {
		return final.error
	}
	if value, ok := errors.AsType[notANumberError](err); ok {
		return fmt.Errorf("the value %q is not a number; check the store and any proxy that rewrites its replies", redactor.excerpt(string(value)))
	}
	isCutOff := errors.Is(err, io.ErrUnexpectedEOF)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !isCutOff {
		return malformed("bad JSON at byte %d: %s", syntax.ByteOffset, redactor.excerpt(syntax.Err.Error()))
	}
	if shape, ok := errors.AsType[*json.SemanticError](err); ok && !isCutOff {
		return malformed("what it has at %q is of the wrong kind", redactor.excerpt(string(shape.JSONPointer)))
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	err = fmt.Errorf("the reply is cut off after %d bytes (%s); check the store's logs and any proxy in front of it", bytesRead, redactor.excerpt(err.Error()))
	return turnedAwayError{unavailableError: unavailableError{err}, isAlive: true}
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("the reply is not a range query result: %s; %s", fmt.Sprintf(format, args...), checkBaseURL)
}
