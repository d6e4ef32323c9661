// Package packaged tests the packages in dist: pushed to a registry, installed by
// Crossplane, and used through kubectl. Use make test. The servers' logs stay in
// .work/packaged.
package packaged
