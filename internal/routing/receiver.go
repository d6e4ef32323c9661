package routing

import (
	"maps"
	"strings"
)

// A Secret is a setting's value that prints and marshals as Redacted, so it
// reaches no message and no digest.
type Secret string

func (Secret) String() string { return Redacted }

// GoString implements fmt.GoStringer.
func (Secret) GoString() string { return Redacted }

// MarshalText implements encoding.TextMarshaler.
func (Secret) MarshalText() ([]byte, error) { return []byte(Redacted), nil }

// Merged gives the settings with the secrets in place, in clear. It is never nil.
func (in Integration) Merged() Settings {
	out := Settings{}
	maps.Copy(out, in.Settings)
	for path, secret := range in.Secrets {
		out = with(out, path, string(secret))
	}
	return out
}

// with gives a copy of the settings that has the value at a dotted path.
func with(s Settings, path, value string) Settings {
	out := Settings{}
	maps.Copy(out, s)
	key, rest, nested := strings.Cut(path, ".")
	if out[key] = value; nested {
		inner, _ := s[key].(Settings)
		out[key] = with(inner, rest, value)
	}
	return out
}
