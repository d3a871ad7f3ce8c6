package promapi

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// maxFileBytes is several times the size of a system's whole CA bundle.
const maxFileBytes = 1 << 20

// Access is what a secured store wants beyond its URL. The zero value adds nothing.
type Access struct {
	Headers           http.Header // may hold secrets: never print it
	TokenFile, CAFile string
	CertFile, KeyFile string // both or neither
}

// Credentials is an Access with its files read, and so it is outdated when they rotate.
type Credentials struct {
	headers     http.Header
	roots       *x509.CertPool  // nil for the system's
	certificate tls.Certificate // empty for none
}

// Read reads the files. Its error has a line for each fault, which names the variable.
// It repeats neither contents nor paths, since a secret may have been put in a path's place.
func (a Access) Read() (Credentials, error) {
	var c Credentials
	var tokenErr, rootsErr, certErr error
	c.headers, tokenErr = a.readHeaders()
	if a.CAFile != "" {
		c.roots, rootsErr = readRoots(a.CAFile)
	}
	if a.CertFile != "" && a.KeyFile != "" {
		c.certificate, certErr = readCertificate(a.CertFile, a.KeyFile)
	}
	return c, errors.Join(tokenErr, rootsErr, certErr)
}

func (a Access) readHeaders() (http.Header, error) {
	if a.TokenFile == "" {
		return a.Headers, nil
	}
	data, err := readFile("METRICS_TOKEN_FILE", a.TokenFile)
	token := strings.TrimSpace(string(data))
	switch {
	case err != nil:
		return nil, err
	case token == "":
		return nil, errors.New("METRICS_TOKEN_FILE: the file is empty; write the token into it")
	case !httpguts.ValidHeaderFieldValue(token):
		return nil, errors.New("METRICS_TOKEN_FILE: the file has several lines or a control character; keep only the token in it, as UTF-8")
	case strings.HasPrefix(strings.ToLower(token), "bearer "):
		return nil, errors.New("METRICS_TOKEN_FILE: the file starts with the word Bearer, which is added for you; keep only the token in it")
	}
	headers := http.Header{"Authorization": {"Bearer " + token}}
	maps.Copy(headers, a.Headers)
	return headers, nil
}

func readRoots(path string) (*x509.CertPool, error) {
	data, err := readFile("METRICS_CA_FILE", path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, errors.New("METRICS_CA_FILE: the file holds no PEM certificate; give one with a -----BEGIN CERTIFICATE----- block")
	}
	return roots, nil
}

func readCertificate(certPath, keyPath string) (tls.Certificate, error) {
	cert, certErr := readFile("METRICS_CERT_FILE", certPath)
	key, keyErr := readFile("METRICS_KEY_FILE", keyPath)
	if err := errors.Join(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return pair, fmt.Errorf("METRICS_CERT_FILE and METRICS_KEY_FILE: %w; give a PEM certificate and its own key, with no passphrase", err)
	}
	return pair, nil
}

func readFile(variable, path string) ([]byte, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: the file cannot be read (%w); give the path of a readable file, not its contents", variable, err)
	case len(data) > maxFileBytes:
		return nil, fmt.Errorf("%s: the file is over the limit of 1 MiB; check the path", variable)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}
