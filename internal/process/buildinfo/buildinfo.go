// Package buildinfo tells which build is running.
package buildinfo

import "runtime/debug"

// version is set by the linker: see the Makefile and the Dockerfile.
var version string

// Version returns the version set by the linker, or else the one that the go command took from the checkout.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
