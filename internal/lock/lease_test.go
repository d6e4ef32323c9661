package lock_test

import (
	"fmt"
	"testing"

	"github.com/provider-slo/provider-slo/internal/lock"
)

// A tenant's kubeconfig must not use the provider's files, or run its programs.
func TestAKubeconfigMustEmbedItsCredentials(t *testing.T) {
	t.Parallel()
	const file = `{apiVersion: v1, kind: Config, current-context: hub,
		contexts: [{name: hub, context: {cluster: hub, user: hub}}],
  clusters: [{name: hub, cluster: {server: "https://hub.example.org", %s}}], users: [{name: hub, user: {%s}}]}`
	for _, c := range []struct {
		cluster, user string
		ok            bool
	}{
		{"", "token: abc", true},
		{"", "tokenFile: lease_test.go", false},
		{"", "client-certificate: lease_test.go, client-key: lease_test.go", false},
		{"", "exec: {command: 'true', apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never}", false},
		{"certificate-authority: lease_test.go", "token: abc", false},
	} {
		if _, err := lock.ParseKubeconfig(fmt.Appendf(nil, file, c.cluster, c.user)); (err == nil) != c.ok {
			t.Errorf("%s %s: got %v", c.cluster, c.user, err)
		}
	}
}
