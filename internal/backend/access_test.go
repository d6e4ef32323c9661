package backend_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend"
)

func TestParseCredentials(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		in   string
		want backend.Credentials
	}{
		"a bare token":              {"s3cret", backend.Credentials{Token: "s3cret"}},
		"as a Windows editor saves": {"\ufeffs3cret\r\n", backend.Credentials{Token: "s3cret"}},
		"JSON with a mark":          {"\ufeff{\r\n\"token\": \"s3cret\"}\r\n", backend.Credentials{Token: "s3cret"}},
		"basic with headers": {
			`{"username": "u", "password": "s3cret", "headers": {"X-A": "b"}}`,
			backend.Credentials{Username: "u", Password: "s3cret", Headers: map[string]string{"X-A": "b"}},
		},
	} {
		got, err := backend.ParseCredentials([]byte(c.in))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestBadCredentialsAreRefusedUnquoted(t *testing.T) {
	t.Parallel()
	for _, in := range []string{
		" \n", `{"token": "s3cret"`, `{"s3cret": "x"}`, `{"token": "s3cret", "username": "u"}`, "s3cret\nmore",
		`{"headers": {"a b": "s3cret"}}`,
	} {
		if _, err := backend.ParseCredentials([]byte(in)); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", in, err)
		}
	}
}
