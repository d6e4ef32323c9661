package rules

// Ownership says whose a stored rule is, as a clause for a message: "is hand-made",
// or "has the mark of" and its share's key.
func (r Rule) Ownership() string {
	switch m := readMark(r.Expr); {
	case m.marked:
		return "has the mark of " + m.id.key.String()
	case m.newer:
		return "has the mark of a newer provider"
	}
	return "is hand-made"
}

// Marked reports whether a stored rule has a mark that we can read.
func (r Rule) Marked() bool { return readMark(r.Expr).marked }
