package rules

import "strings"

// CutMark separates an expression from the mark on its last line, for a ruler that stores
// marks elsewhere. The mark is empty if there is none. It may be of any format.
func CutMark(expr string) (bare, mark string) {
	i := strings.LastIndex(expr, "\n"+markPrefix)
	if i < 0 || strings.Contains(expr[i+1:], "\n") {
		return expr, ""
	}
	return expr[:i], expr[i+1:]
}
