package rules

import (
	"cmp"
	"slices"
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

func (id blockID) String() string {
	s := markPrefix + markVersion + " " + id.key.Field()
	if id.foldLabel != "" {
		s += " fold=" + ownership.Join(id.foldLabel, id.digest)
	}
	return s
}

func (s Settings) fields() []string {
	var out []string
	for _, f := range settings {
		if v := f.get(s); v != "" {
			out = append(out, "set="+ownership.Join(f.name, v))
		}
	}
	return out
}

func (h head) String() string {
	fields := h.mark.Fields(h.settings.fields()...)
	if len(h.unheld) > 0 {
		fields = append(fields, "unheld="+ownership.Join(h.unheld...))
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
	// Without text after the mark, the result shares its memory with expr.
	r := reading{expr: tidy(expr[:start]), marked: true, id: id}
	if after != "" {
		r.expr = tidy(expr[:start] + "\n" + after)
	}
	if h, err := readHead(rest); err == nil && len(rest) > 0 {
		r.head = &h
	}
	return r
}

func readID(fields []string) (blockID, []string, error) {
	key, err := ownership.ParseKey(cmp.Or(fields...))
	if err != nil {
		return blockID{}, nil, err
	}
	id, rest := blockID{key: key}, fields[1:]
	value, folded := strings.CutPrefix(cmp.Or(rest...), "fold=")
	if fold, err := ownership.Split(value); folded && err == nil && len(fold) == 2 {
		if rest = rest[1:]; fold[0] != "" && key.Cluster == "" {
			id.foldLabel, id.digest = fold[0], fold[1]
		}
	}
	return id, rest, nil
}

func readHead(fields []string) (head, error) {
	var h head
	mark, err := ownership.ParseMark(fields, h.read)
	h.mark = mark
	return h, err
}

func (h *head) read(name string, parts []string) error {
	if name == "unheld" {
		h.unheld = parts
		return nil
	}
	i := slices.IndexFunc(settings, func(f setting) bool { return f.name == parts[0] })
	if name != "set" || len(parts) != 2 || i < 0 {
		return ownership.ErrDamaged
	}
	return settings[i].set(&h.settings, parts[1])
}
