package desk

import (
	"errors"
	"net/http"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// refusal is why nothing was changed.
type refusal struct {
	status int
	faults []notices.Fault
}

func (r *refusal) Error() string {
	var lines []string
	for _, fault := range r.faults {
		lines = append(lines, strings.TrimPrefix(fault.Field()+": "+fault.Cause, ": "))
	}
	return strings.Join(lines, "\n")
}

func refuse(status int, key, cause string) *refusal {
	return &refusal{status, []notices.Fault{{Key: key, Cause: cause}}}
}

func notFound() *refusal {
	return refuse(http.StatusNotFound, "", "there is no such notice or update; it may have been deleted")
}

func readOnly() *refusal {
	return refuse(http.StatusConflict, "id", "it is that of a notice in NOTICES_FILE, which is read-only here; edit the file, or use another id")
}

func databaseAway() *refusal {
	return refuse(http.StatusServiceUnavailable, "", "the database does not answer; ask again in a moment. The service's log has the cause.")
}

func unreadable(err error) *refusal {
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	if isTooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "", "the request is over the limit of 1 MiB; shorten its texts")
	}
	return refuse(http.StatusBadRequest, "", "the request did not arrive whole; send it again")
}

// fieldInUpdate returns the field of a fault, for an author who has sent only the update in some place.
func fieldInUpdate(fault notices.Fault, place int) string {
	if fault.Object == notices.ItemOf("updates", place) {
		return fault.Key
	}
	return fault.Field()
}
