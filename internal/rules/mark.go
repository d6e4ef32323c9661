package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A mark is a PromQL comment on a line of its own; docs/ownership.md gives the
// format. Every rule of a block has its blockID, and the first has the rest.
const (
	markPrefix  = "# provider-slo:"
	markVersion = "v1"
)

// A blockID identifies a stored block within its group.
type blockID struct {
	// key has no cluster if the block is folded.
	key ownership.Key
	// foldLabel and digest are set only if it is.
	foldLabel string
	digest    string
}

func idOf(s Share) blockID {
	if label := s.Content.Body.FoldLabel; label != "" {
		return blockID{key: ownership.Key{Kind: s.Key.Kind, Name: s.Key.Name}, foldLabel: label, digest: s.Mark.Live}
	}
	return blockID{key: s.Key}
}

// A head is what the first rule of a block says about all of it.
type head struct {
	mark     ownership.Mark
	settings Settings
	// unheld lists the clusters of a folded block that the mark names nobody for.
	unheld []string
}

// escape leaves common name characters readable, and no separator.
func escape(s string) string {
	return strings.NewReplacer("%2F", "/", "%3A", ":", "~", "%7E").Replace(url.QueryEscape(s))
}

func join(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, p := range parts {
		escaped[i] = escape(p)
	}
	return strings.Join(escaped, "~")
}

func split(s string) ([]string, error) {
	parts := strings.Split(s, "~")
	for i, p := range parts {
		var err error
		if parts[i], err = url.QueryUnescape(p); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (id blockID) String() string {
	s := markPrefix + markVersion + " key=" + strings.TrimSuffix(join(id.key.Kind, id.key.Name, id.key.Cluster), "~")
	if id.foldLabel != "" {
		s += " fold=" + join(id.foldLabel, id.digest)
	}
	return s
}

func (s Settings) fields() []string {
	var out []string
	for _, f := range settings {
		if v := f.get(s); v != "" {
			out = append(out, "set="+join(f.name, v))
		}
	}
	return out
}

func (h head) String() string {
	fields := append([]string{"live=" + h.mark.Live}, h.settings.fields()...)

	// An of= field applies to the names after it, so a further holder costs
	// only its cluster, UID and creation time.
	var of ownership.Object
	list := func(field string, holders []ownership.Holder) {
		for i, o := range holders {
			name := join(o.Cluster, o.UID, strconv.FormatInt(o.Created, 36))
			if i > 0 && o.Object == of {
				fields[len(fields)-1] += "," + name
				continue
			}
			if o.Object != of {
				of = o.Object
				fields = append(fields, "of="+join(of.Kind, of.Namespace, of.Name))
			}
			fields = append(fields, field+"="+name)
		}
	}
	mark := h.mark.Sorted()
	byDigest := map[string][]ownership.Holder{}
	for _, e := range mark.Holders {
		byDigest[e.Digest] = append(byDigest[e.Digest], e.Holder)
	}
	for _, digest := range slices.Sorted(maps.Keys(byDigest)) {
		list("hold."+digest, byDigest[digest])
	}
	list("wait", mark.Waiters)
	if len(h.unheld) > 0 {
		fields = append(fields, "unheld="+join(h.unheld...))
	}
	return strings.Join(fields, " ")
}

// A reading is what one rule's expression says about its ownership.
type reading struct {
	// expr is the expression without its mark.
	expr   string
	marked bool
	// newer is set for a mark of a format that we cannot read.
	newer bool
	id    blockID
	// head is nil on all rules but the first, and if it has been damaged.
	head *head
}

func readMark(expr string) reading {
	start := strings.LastIndex(expr, "\n"+markPrefix)
	if start < 0 {
		// A mark that was reflowed onto the expression's line still counts.
		if start = strings.LastIndex(expr, " "+markPrefix); start < 0 {
			return reading{expr: expr}
		}
	}
	line, after, _ := strings.Cut(expr[start+1+len(markPrefix):], "\n")
	fields := strings.Fields(line)
	if len(fields) == 0 || fields[0] != markVersion {
		return reading{expr: expr, newer: len(fields) > 0}
	}
	id, rest, err := readID(fields[1:])
	if err != nil {
		return reading{expr: expr}
	}
	r := reading{expr: tidy(expr[:start] + "\n" + after), marked: true, id: id}
	if h, err := readHead(rest); err == nil && len(rest) > 0 {
		r.head = &h
	}
	return r
}

var errDamaged = errors.New("damaged mark")

func readID(fields []string) (blockID, []string, error) {
	next := func(name string, least, most int) ([]string, error) {
		value, ok := strings.CutPrefix(cmp.Or(fields...), name+"=")
		if !ok {
			return nil, errDamaged
		}
		parts, err := split(value)
		if err != nil || len(parts) < least || len(parts) > most {
			return nil, errDamaged
		}
		fields = fields[1:]
		return append(parts, ""), nil
	}
	key, err := next("key", 2, 3)
	if err != nil {
		return blockID{}, nil, err
	}
	id := blockID{key: ownership.Key{Kind: key[0], Name: key[1], Cluster: key[2]}}
	if fold, err := next("fold", 2, 2); err == nil && fold[0] != "" && id.key.Cluster == "" {
		id.foldLabel, id.digest = fold[0], fold[1]
	}
	return id, fields, nil
}

func readHead(fields []string) (head, error) {
	var h head
	var of ownership.Object
	for _, field := range fields {
		name, values, _ := strings.Cut(field, "=")
		for value := range strings.SplitSeq(values, ",") {
			parts, err := split(value)
			if err != nil {
				return head{}, err
			}
			if name == "of" && len(parts) == 3 {
				of = ownership.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]}
			} else if err := h.read(name, parts, of); err != nil {
				return head{}, err
			}
		}
	}
	h.mark = h.mark.Sorted()
	return h, nil
}

func (h *head) read(name string, parts []string, of ownership.Object) error {
	digest, holds := strings.CutPrefix(name, "hold.")
	switch {
	case name == "live":
		h.mark.Live = parts[0]
	case name == "unheld":
		h.unheld = parts
	case name == "set" && len(parts) == 2:
		if i := slices.IndexFunc(settings, func(f setting) bool { return f.name == parts[0] }); i >= 0 {
			return settings[i].set(&h.settings, parts[1])
		}
		return errDamaged
	case (holds || name == "wait") && len(parts) == 3:
		created, err := strconv.ParseInt(parts[2], 36, 64)
		if err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		holder := ownership.Holder{Cluster: parts[0], Object: of, UID: parts[1], Created: created}
		if holds {
			h.mark.Holders = append(h.mark.Holders, ownership.Entry{Holder: holder, Digest: digest})
		} else {
			h.mark.Waiters = append(h.mark.Waiters, holder)
		}
	default:
		return errDamaged
	}
	return nil
}
