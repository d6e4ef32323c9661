package ownership

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A mark is stored as fields with spaces between them. Each is name=value, and
// a value is parts joined by Join. docs/ownership.md gives the format.

// ErrDamaged means that a mark's text cannot be read.
var ErrDamaged = errors.New("damaged mark")

// readable leaves common name characters as they are, and no separator.
var readable = strings.NewReplacer("%2F", "/", "%3A", ":", "~", "%7E")

// Join makes one value of any texts.
func Join(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, p := range parts {
		escaped[i] = readable.Replace(url.QueryEscape(p))
	}
	return strings.Join(escaped, "~")
}

// Split undoes Join.
func Split(s string) ([]string, error) {
	parts := strings.Split(s, "~")
	for i, p := range parts {
		var err error
		if parts[i], err = url.QueryUnescape(p); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	return parts, nil
}

// Field gives the key as a mark stores it.
func (k Key) Field() string { return "key=" + strings.TrimSuffix(Join(k.Kind, k.Name, k.Cluster), "~") }

// ParseKey undoes Key.Field.
func ParseKey(field string) (Key, error) {
	value, ok := strings.CutPrefix(field, "key=")
	parts, err := Split(value)
	if !ok || err != nil || len(parts) < 2 || len(parts) > 3 {
		return Key{}, ErrDamaged
	}
	parts = append(parts, "")
	return Key{Kind: parts[0], Name: parts[1], Cluster: parts[2]}, nil
}

// Fields gives the mark as it is stored. A codec's own fields follow live=.
func (m Mark) Fields(own ...string) []string {
	fields := append([]string{"live=" + m.Live}, own...)

	// An of= field applies to the names after it, so a further holder costs
	// only its cluster, UID and creation time.
	var of Object
	list := func(field string, holders []Holder) {
		for i, o := range holders {
			name := Join(o.Cluster, o.UID, strconv.FormatInt(o.Created, 36))
			if i > 0 && o.Object == of {
				fields[len(fields)-1] += "," + name
				continue
			}
			if o.Object != of {
				of = o.Object
				fields = append(fields, "of="+Join(of.Kind, of.Namespace, of.Name))
			}
			fields = append(fields, field+"="+name)
		}
	}
	m = m.Sorted()
	byDigest := map[string][]Holder{}
	for _, e := range m.Holders {
		byDigest[e.Digest] = append(byDigest[e.Digest], e.Holder)
	}
	for _, digest := range slices.Sorted(maps.Keys(byDigest)) {
		list("hold."+digest, byDigest[digest])
	}
	list("wait", m.Waiters)
	return fields
}

// ParseMark undoes Mark.Fields. It hands each of a codec's own fields to own.
func ParseMark(fields []string, own func(name string, parts []string) error) (Mark, error) {
	var m Mark
	var of Object
	for _, field := range fields {
		name, values, _ := strings.Cut(field, "=")
		for value := range strings.SplitSeq(values, ",") {
			parts, err := Split(value)
			switch {
			case err != nil:
			case name == "live":
				m.Live = parts[0]
			case name == "of" && len(parts) == 3:
				of = Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]}
			case (name == "wait" || strings.HasPrefix(name, "hold.")) && len(parts) == 3:
				err = m.add(name, parts, of)
			default:
				err = own(name, parts)
			}
			if err != nil {
				return Mark{}, err
			}
		}
	}
	return m.Sorted(), nil
}

func (m *Mark) add(name string, parts []string, of Object) error {
	created, err := strconv.ParseInt(parts[2], 36, 64)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	holder := Holder{Cluster: parts[0], Object: of, UID: parts[1], Created: created}
	if digest, holds := strings.CutPrefix(name, "hold."); holds {
		m.Holders = append(m.Holders, Entry{Holder: holder, Digest: digest})
	} else {
		m.Waiters = append(m.Waiters, holder)
	}
	return nil
}
