package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// These are the faults of a series that cannot be named. A caller that knows the query can add a remedy.
var (
	ErrNoLabel    = errors.New("a series has no label and needs exactly one")
	ErrManyLabels = errors.New("needs exactly one")
)

// RowName returns the value of the one label that a series must have, with any secret in it masked.
func RowName(s series.Series) (string, error) {
	row, err := namedRow(s)
	return row.Name, err
}

// namedRow returns a row with the name of a series, and no values yet. Every row is named here, so no secret gets further.
//
// A long name is interned, so that every snapshot and reading shares one copy for as long as a row has it.
// A short one is not, since its copies take less memory than sharing would.
func namedRow(s series.Series) (Row, error) {
	const long = 256
	if len(s.Labels) != 1 {
		return Row{}, labelCountError(s.Labels)
	}
	name := safetext.MaskSecrets(s.Labels[0].Value)
	if len(name) < long {
		return Row{Name: name}, nil
	}
	handle := unique.Make(name)
	return Row{Name: handle.Value(), interned: handle}, nil
}

func labelCountError(labels []series.Label) error {
	if len(labels) == 0 {
		return ErrNoLabel
	}
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = label.Name
	}
	// Advise grouping only where one label is left to group by, since dropping another would merge rows.
	remedy := "join them into one with label_join, as the check command shows"
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "__name__" || name == "job" })
	if len(own) <= 1 {
		remedy = fmt.Sprintf("wrap the query, as in: avg by (%s) (...)", safetext.Excerpt(append(own, "job")[0]))
	}
	return fmt.Errorf("a series has %d labels (%s) and %w; %s", len(names), safetext.Excerpt(strings.Join(names, ", ")), ErrManyLabels, remedy)
}
