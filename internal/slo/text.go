package slo

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

const day = 24 * time.Hour

// num prints a number for PromQL, without the noise of binary fractions.
func num(v float64) string { return strconv.FormatFloat(v, 'g', 12, 64) }

func dur(d time.Duration) string { return model.Duration(d).String() }

// labelList prints label names as for by or on. Quoting all of them keeps
// UTF-8 names and keywords safe; the printer drops the quotes it can.
func labelList(names []string) string {
	quoted := make([]string, len(names))
	for i, n := range names {
		quoted[i] = strconv.Quote(n)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func matcher(name, op, value string) string { return strconv.Quote(name) + op + strconv.Quote(value) }

// finite drops NaN, infinite and negative values.
func finite(expr string) string { return "(" + expr + " >= 0 < +Inf)" }
