package web

import (
	"net"
	"strings"
)

// IsLoopback reports whether a host is this machine, by its text alone.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
