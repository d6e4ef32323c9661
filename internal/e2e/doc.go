// Package e2e tests the provider as users meet it, on the local stack. Run
// make tools build first, or use make test. The servers' logs stay in .work/e2e.
package e2e
