package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Each type here is a kind of setting, which the env library fills through UnmarshalText.

type address string

func (a *address) UnmarshalText(text []byte) error {
	host, port, err := net.SplitHostPort(string(text))
	_, isPort := parsePort(port)
	if err != nil || !isPort || strings.ContainsAny(host, "/@ \"'") {
		return badValue(text, "is not a socket address; write host:port, such as 127.0.0.1:8080, or :8080 for every interface")
	}
	*a = address(text)
	return nil
}

// clashesWith reports whether two addresses plainly use the same port.
// Other clashes, such as two names of one host, show when the service starts to listen.
func (a address) clashesWith(other address) bool {
	host, port, _ := net.SplitHostPort(string(a))
	otherHost, otherPort, _ := net.SplitHostPort(string(other))
	number, _ := parsePort(port)
	sharesHost := host == otherHost || host == "" || otherHost == ""
	return number != 0 && port == otherPort && sharesHost
}

func (a address) isLoopback() bool {
	host, _, _ := net.SplitHostPort(string(a))
	return web.IsLoopback(host)
}

const escapeHint = "in a user name or password, write / as %2F, ? as %3F, # as %23 and % as %25"

type storeURL struct{ url *url.URL }

// UnmarshalText parses the store's URL. That may hold a password, so its errors never repeat the input,
// or an error from url.Parse, which quotes it.
func (s *storeURL) UnmarshalText(text []byte) error {
	u, ok := parseHTTPURL(string(text))
	switch {
	case !ok:
		return errors.New("not an http or https URL; write one such as http://victoria-metrics:8428 (" + escapeHint + ")")
	case strings.ContainsAny(string(text), "?#"):
		return errors.New("has a ? or #; give only the store's base URL (" + escapeHint + ")")
	case strings.Contains(u.EscapedPath(), "@"):
		// A bare / in a password makes the rest of it a path, and its start a host.
		return errors.New("has an @ in its path; write that as %40 (" + escapeHint + ")")
	}
	s.url = u
	return nil
}

type origins []string

func (o *origins) UnmarshalText(text []byte) error {
	if string(text) == "*" {
		*o = origins{"*"}
		return nil
	}
	var faults []string
	for entry := range strings.SplitSeq(string(text), ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		origin, fault := normalOrigin(entry)
		if fault != "" && strings.Contains(string(text), "@") {
			// A comma may have split a password, so no entry is safe to repeat.
			return badValue(text, "has a user name or password; write only scheme://host[:port]")
		}
		if fault != "" {
			faults = append(faults, badValue([]byte(entry), fault).Error())
		}
		*o = append(*o, origin)
	}
	switch {
	case len(faults) > 0:
		return errors.New(strings.Join(faults, "; also, "))
	case len(*o) == 0:
		// Refuse an empty list, which the CORS library would take to allow every origin.
		return badValue(text, "names no origin; write one such as https://status.example.com, or *")
	}
	return nil
}

// normalOrigin writes an origin as a browser sends it, or says why no browser would.
func normalOrigin(entry string) (origin, fault string) {
	u, ok := parseHTTPURL(strings.ToLower(entry))
	switch {
	case strings.Contains(entry, "*"):
		return "", "has a wildcard; list each origin, or write * alone to allow all"
	case !ok || u.User != nil:
		return "", "is not an origin; write scheme://host[:port], such as https://status.example.com"
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > unicode.MaxASCII }):
		return "", "is not ASCII; write the host in punycode (xn--...), as browsers send it"
	}
	origin = u.Scheme + "://" + strings.TrimSuffix(u.Host, ":"+u.Port())
	port, hasPort := parsePort(u.Port())
	isDefault := u.Scheme == "http" && port == 80 || u.Scheme == "https" && port == 443
	if hasPort && !isDefault {
		origin += ":" + strconv.Itoa(port)
	}
	if strings.Trim(u.Path, "/") != "" || strings.ContainsAny(entry, "?#") {
		return "", "is a page's address, not its origin; write " + origin
	}
	return origin, ""
}

func parseHTTPURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, false
	}
	_, isPort := parsePort(u.Port())
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	hasBadPort := u.Port() != "" && !isPort
	return u, isHTTP && u.Hostname() != "" && !hasBadPort
}

func parsePort(text string) (int, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return int(port), err == nil
}

// positive is a whole number above 0. Its maximum fits in a time.Duration as a count of seconds.
type positive int

func (p *positive) UnmarshalText(text []byte) error {
	return parseCount(p, text, 1, math.MaxInt32)
}

func seconds[T ~int](count T) time.Duration { return time.Duration(count) * time.Second }

type dayCount int

func (d *dayCount) UnmarshalText(text []byte) error {
	return parseCount(d, text, 1, snapshot.MaxDays)
}

func parseCount[T ~int](count *T, text []byte, least, most int) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < least || n > most {
		return badValue(text, fmt.Sprintf("is not a whole number from %d to %d; write one, in digits alone", least, most))
	}
	*count = T(n)
	return nil
}

type toggle bool

func (t *toggle) UnmarshalText(text []byte) error {
	on, err := strconv.ParseBool(strings.ToLower(string(text)))
	if err != nil {
		return badValue(text, "is not a switch; write true or false")
	}
	*t = toggle(on)
	return nil
}

type level slog.Level

func (l *level) UnmarshalText(text []byte) error {
	value, ok := map[string]slog.Level{
		"debug":   slog.LevelDebug,
		"info":    slog.LevelInfo,
		"warn":    slog.LevelWarn,
		"warning": slog.LevelWarn,
		"error":   slog.LevelError,
	}[strings.ToLower(string(text))]
	if !ok {
		return badValue(text, "is not a level; write debug, info, warn or error")
	}
	*l = level(value)
	return nil
}

// valueError says what is wrong with a value, and what to write. It lacks only the value's place.
type valueError struct{ error }

// badValue returns an error that quotes a value and says what is wrong with it.
// A value with an @ is not quoted, since it may be a URL with a password, put in the wrong variable.
func badValue(value []byte, fault string) error {
	if strings.Contains(string(value), "@") {
		return valueError{errors.New("the value " + fault)}
	}
	return valueError{fmt.Errorf("%s %s", safetext.Quote(string(value)), fault)}
}
