package show

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// JSON writes [start, groups] on one line. JSON has no infinity, so that is "+Inf" or "-Inf".
func JSON(w io.Writer, snap snapshot.Snapshot) error {
	groups := []any{}
	for _, group := range snap.Groups {
		names := []string{}
		rows := [][]any{}
		for _, row := range group.Rows {
			names = append(names, row.Name)
			rows = append(rows, jsonValues(slices.Collect(row.Values.All())))
		}
		groups = append(groups, []any{group.Header, names, rows})
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode([]any{snap.Start, groups}); err != nil {
		return err
	}
	// Escape the control characters that JSON leaves as they are, such as DEL, since a terminal would obey them.
	_, err := io.WriteString(w, safetext.Printable(strings.TrimSpace(text.String()))+"\n")
	return err
}

func jsonValues(values []float64) []any {
	out := make([]any, len(values))
	for i, value := range values {
		if math.IsInf(value, 0) {
			out[i] = strconv.FormatFloat(value, 'g', -1, 64)
		} else if !math.IsNaN(value) {
			out[i] = value
		}
	}
	return out
}
