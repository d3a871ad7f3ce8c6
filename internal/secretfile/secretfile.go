// Package secretfile reads tokens, keys and certificates. Its errors name the variable, and repeat
// neither contents nor paths, since a secret may have been put in a path's place.
package secretfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// maxBytes is the largest file. It is several times the size of a system's whole CA bundle.
const maxBytes = 1 << 20

// Read returns the file that a variable names, without a byte order mark.
func Read(variable, path string) ([]byte, error) {
	data, err := ReadAtMost(path, maxBytes)
	switch {
	case errors.Is(err, ErrTooLarge):
		return nil, fmt.Errorf("%s: the file is over the limit of 1 MiB; check the path", variable)
	case err != nil:
		return nil, fmt.Errorf("%s: the file cannot be read (%w); give the path of a readable file, not its contents", variable, err)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// ErrTooLarge means that a file has more bytes than the caller takes.
var ErrTooLarge = errors.New("the file is too large")

// ReadAtMost returns any file of up to limit bytes, which may be a pipe. Its error gives the cause without the path.
func ReadAtMost(path string, limit int64) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, limit+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err == nil && int64(len(data)) > limit {
		return nil, ErrTooLarge
	}
	return data, err
}

// Token returns the bearer token in the file that a variable names. The token is trimmed, and is never empty.
func Token(variable, path string) (string, error) {
	data, err := Read(variable, path)
	token := strings.TrimSpace(string(data))
	switch {
	case err != nil:
		return "", err
	case token == "":
		return "", errors.New(variable + ": the file is empty; write the token into it")
	case !httpguts.ValidHeaderFieldValue(token):
		return "", errors.New(variable + ": the file has several lines or a control character; keep only the token in it, as UTF-8")
	case strings.HasPrefix(strings.ToLower(token), "bearer "):
		return "", errors.New(variable + ": the file starts with the word Bearer, which is no part of the token; keep only the token in it")
	}
	return token, nil
}
