package status

import (
	"hash/fnv"
	"math"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

// fingerprint is a hash of some rows for each day, which changes after a backfill.
// It ignores floating-point error and the order of the rows.
type fingerprint []uint64

// fingerprintOf hashes rows that lie on a grid.
func fingerprintOf(grid snapshot.Grid, rows []snapshot.Row) fingerprint {
	f := make(fingerprint, grid.Days)
	for _, row := range rows {
		f.Add(row.Name, row.Values)
	}
	return f
}

// Add includes a row, which must have no more days than f.
func (f fingerprint) Add(name string, values snapshot.Values) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	weight := hash.Sum64() | 1
	for day, value := range values.WithData() {
		f[day] += weight * (uint64(math.Float32bits(float32(value))) + 1)
	}
}
