// Package provider gives Go programs the CRDs that the provider package installs.
package provider

import "embed"

// CRDs has one generated file for each kind, under crds/.
//
//go:embed crds/*.yaml
var CRDs embed.FS
