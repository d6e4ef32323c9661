package prometheus

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// longestName leaves room for what the operator adds in the name of the object's file: a
// namespace, a UID and an extension, in 253 bytes.
const longestName = 147

var (
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
	// madeUp matches the names that end in a checksum.
	madeUp = regexp.MustCompile(`--[0-9a-f]{20}$`)
)

// ObjectName gives the name of a ruler namespace's PrometheusRule. A valid name stays as it
// is, so an existing object can be adopted by its name. Any other gets a checksum, and so does
// a name that looks as if it had one. No two namespaces therefore share an object.
func ObjectName(namespace string) string {
	if len(namespace) <= longestName && len(validation.IsDNS1123Subdomain(namespace)) == 0 &&
		!madeUp.MatchString(namespace) {
		return namespace
	}
	readable := notInName.ReplaceAllString(strings.ToLower(namespace), "-")
	if readable = strings.Trim(readable[:min(len(readable), 40)], "-"); readable == "" {
		readable = "rules"
	}
	sum := sha256.Sum256([]byte(namespace))
	return fmt.Sprintf("%s--%x", readable, sum[:10])
}
