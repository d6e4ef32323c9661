// Package buildinfo says which build a program is.
package buildinfo

import (
	"runtime/debug"
	"strings"
)

// next is the release that the source is heading for.
const next = "v0.1.0"

// Version is the tag, or else the commit, that the go command stamped. It stamps
// neither outside a repository, or with -buildvcs=false.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return next + "-devel"
}
