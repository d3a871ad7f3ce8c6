package query

import (
	"errors"
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// CheckSelector returns an error unless text is a plain series selector.
func CheckSelector(text string) error {
	if len(text) > MaxBytes {
		return errors.New("is over the limit of 16 KiB; shorten it")
	}
	expr, err := Parse(text)
	if err != nil {
		return err
	}
	if !syntax.IsSelector(expr) {
		return errors.New(`is not a plain selector; write a metric with any label filters, such as kubelet_running_pods{job="kubelet"}`)
	}
	return nil
}

// LastValue returns a query for the value of each series' last sample within a time.
// A line break follows the selector, here and in LastTimes, in case it ends in a comment.
func LastValue(selector string, within time.Duration) string {
	return fmt.Sprintf("last_over_time(%s\n[%s])", selector, format.Window(within))
}

// LastTimes returns queries for the time of that sample: one in MetricsQL, and a costlier one in PromQL.
func LastTimes(selector string, within time.Duration) (metricsQL, promQL string) {
	// The subquery stops at the last whole minute, so the first timestamp() covers what came since.
	return fmt.Sprintf("tlast_over_time(%s\n[%s])", selector, format.Window(within)),
		fmt.Sprintf("timestamp(%[1]s\n) or max_over_time(timestamp(%[1]s\n)[%s:1m])", selector, format.Window(within))
}
