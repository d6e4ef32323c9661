package routing

import (
	"maps"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A Secret is a setting's value that prints and marshals as Redacted, so it
// reaches no message and no digest.
type Secret string

func (Secret) String() string { return Redacted }

// GoString implements fmt.GoStringer.
func (Secret) GoString() string { return Redacted }

// MarshalText implements encoding.TextMarshaler.
func (Secret) MarshalText() ([]byte, error) { return []byte(Redacted), nil }

// UIDPrefix starts the UID of each integration that the provider creates for a
// receiver in Grafana.
func UIDPrefix(receiver string) string { return "slo-" + ownership.Hash(receiver) + "-" }

// Merged gives the settings with the secrets in place, in clear. It is never nil.
func (in Integration) Merged() Settings {
	out := in.merged(func(s Secret) any { return string(s) })
	for _, path := range in.JSONSecrets {
		out = with(out, path, fromJSON(string(in.Secrets[path])))
	}
	return out
}

func (in Integration) merged(value func(Secret) any) Settings {
	out := Settings{}
	maps.Copy(out, in.Settings)
	for path, secret := range in.Secrets {
		out = with(out, path, value(secret))
	}
	return out
}

// with gives a copy of the settings that has the value at a dotted path.
func with(s Settings, path string, value any) Settings {
	out := Settings{}
	maps.Copy(out, s)
	key, rest, nested := strings.Cut(path, ".")
	if out[key] = value; nested {
		inner, _ := s[key].(Settings)
		out[key] = with(inner, rest, value)
	}
	return out
}

// Equal reports whether a stored receiver is this one. A secret need only be set,
// unless a person could have set it.
func (r Receiver) Equal(stored Receiver) bool {
	rest := slices.Clone(stored.Integrations)
	for _, in := range r.Integrations {
		settings := in.merged(func(s Secret) any { return s })
		i := slices.IndexFunc(rest, func(o Integration) bool {
			return in.Editable == o.Editable && strings.EqualFold(in.Type, o.Type) &&
				in.DisableResolveMessage == o.DisableResolveMessage && sameSetting(settings, o.Merged())
		})
		if i < 0 {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return len(rest) == 0
}

func sameSetting(want, stored any) bool {
	switch want := want.(type) {
	case Secret:
		return stored != nil && stored != ""
	case Settings:
		have, ok := stored.(Settings)
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(have)) {
			ok = ok && sameSetting(want[key], have[key])
		}
		return ok
	case []any:
		have, ok := stored.([]any)
		return ok && slices.EqualFunc(want, have, sameSetting)
	}
	if want == nil || want == "" {
		return stored == nil || stored == ""
	}
	// Grafana hides the settings that it takes for secret, whoever set them.
	return want == stored || stored == Redacted
}

// SecretValues lists the receiver's secrets, in clear.
func (r Receiver) SecretValues() []string {
	var out []string
	for _, in := range r.Integrations {
		for _, s := range in.Secrets {
			out = append(out, string(s))
		}
	}
	return out
}

// telling is the length from which part of a secret is hidden too. YAML's
// errors quote the first seven characters of a value, and URL's quote parts.
const telling = 6

// Scrub hides the secrets in a message, and every telling part of one.
func Scrub(message string, secrets []string) string {
	hidden := make([]bool, len(message))
	for _, secret := range secrets {
		n := min(len(secret), telling)
		for i := 0; n > 0 && i+n <= len(message); i++ {
			if strings.Contains(secret, message[i:i+n]) {
				copy(hidden[i:], slices.Repeat([]bool{true}, n))
			}
		}
	}
	var out strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			out.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Redacted)
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}
