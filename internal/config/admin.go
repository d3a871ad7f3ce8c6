package config

import (
	"errors"

	"github.com/cluster-health/cluster-health/internal/secretfile"
)

// checkAdminPort checks that the admin port is one of its own, and that what it serves is neither shut nor open to others by mistake.
func checkAdminPort(s settings, cfg Config, found *findings) {
	if s.AdminListen.clashesWith(s.Listen) {
		found.fault("ADMIN_LISTEN", errors.New("has the port of LISTEN; give it one of its own, such as :9090"))
	}
	switch {
	case cfg.Nodes != nil && s.AdminListen == "":
		found.warn("ADMIN_LISTEN", "not set, so the node view is off; set it, such as to 127.0.0.1:9090")
	case cfg.Nodes != nil:
		found.add(checkAdminToken(s.AdminTokenFile))
		warnIfOpen("the node view", s, found)
	case cfg.Page != nil && s.AdminListen != "":
		if err := checkAdminToken(s.AdminTokenFile); err != nil {
			found.warn("ADMIN_LISTEN", "lets nobody read the reports: "+err.Error())
		}
		if cfg.Page.HidesReports { // Otherwise they are public anyway.
			warnIfOpen("the reports", s, found)
		}
	}
}

// checkAdminToken returns why the token in a file cannot be used. With no path there is no fault.
func checkAdminToken(path string) error {
	if path == "" {
		return nil
	}
	_, err := secretfile.Token("ADMIN_TOKEN_FILE", path)
	return err
}

func warnIfOpen(what string, s settings, found *findings) {
	if s.AdminTokenFile == "" && !s.AdminListen.isLoopback() {
		found.warn("ADMIN_LISTEN", "is not on loopback, so anyone who can reach it sees "+what+"; set ADMIN_TOKEN_FILE")
	}
}
