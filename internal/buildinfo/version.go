// Package buildinfo says which build a program is.
package buildinfo

import (
	"cmp"
	"runtime/debug"
)

// Version is the tag, or else the commit, that the go command stamped.
func Version() string {
	var v string
	if info, ok := debug.ReadBuildInfo(); ok {
		v = info.Main.Version
	}
	return cmp.Or(v, "(devel)")
}
