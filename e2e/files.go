package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

// CodeBlocks returns the fenced blocks of one language in a section of the manual. It has at least one.
func CodeBlocks(t testing.TB, page, heading, language string) (blocks []string) {
	t.Helper()
	_, rest, _ := strings.Cut(string(ReadFile(t, "../../docs/"+page)), "\n## "+heading+"\n")
	section, _, _ := strings.Cut(rest, "\n## ")
	pattern := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range pattern.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("%s has no block of %s under %q", page, language, heading)
	}
	return blocks
}

func TempFile(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	ReplaceFile(t, path, content)
	return path
}

// ReplaceFile replaces a file in one step, as Kubernetes does for a Secret.
func ReplaceFile(t testing.TB, path, content string) {
	t.Helper()
	Must(t, os.WriteFile(path+".new", []byte(content), 0o600))
	Must(t, os.Rename(path+".new", path))
}

// Identity is a certificate that is good for a CA, a client, and a server on loopback or store.test.
type Identity struct {
	tls.Certificate
	CertPEM, KeyPEM string
}

// NewIdentity makes a certificate, which is self-signed if there is no issuer.
func NewIdentity(t testing.TB, name string, issuer *Identity) *Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotAfter:              time.Now().Add(Day),
		IsCA:                  issuer == nil,
		BasicConstraintsValid: true,
		DNSNames:              []string{"store.test"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1), net.IPv4(127, 0, 0, 2)},
	}
	parent := template
	signer := any(key)
	if issuer != nil {
		parent = issuer.Leaf
		signer = issuer.PrivateKey
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	Must(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	Must(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	Must(t, err)
	return &Identity{pair, string(certPEM), string(keyPEM)}
}
