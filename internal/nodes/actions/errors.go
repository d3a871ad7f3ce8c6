package actions

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cluster-health/cluster-health/internal/nodes/kube"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Kind is why a request was not carried out.
type Kind int

// The kinds of Error.
const (
	Invalid  Kind = iota // the request is malformed or incomplete
	Denied               // actions are off, or the account lacks a right
	NotFound             // there is no such cluster or node
	Refused              // a guard stopped it
	Broken               // the cluster could not be asked, or failed
)

// Error says why a request was not carried out. Its message gives the cause and the remedy, and repeats no secret.
type Error struct {
	Kind    Kind   `json:"-"`
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

func newError(kind Kind, code, message string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Message: fmt.Sprintf(message, args...)}
}

// explain turns any error of a request to a cluster into an Error.
func explain(err error) *Error {
	if ours, ok := errors.AsType[*Error](err); ok {
		return ours
	}
	broken := func(message string, args ...any) *Error { return newError(Broken, "cluster_error", message, args...) }
	answer, isAnswer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return broken("the API server did not answer in time; check it, and look at the node before you try again")
	case !isAnswer:
		return broken("%s", kube.TransportError(err))
	case apierrors.IsUnauthorized(err):
		return broken("the API server does not accept the login; renew the token or certificate")
	case apierrors.IsUnexpectedServerError(err):
		// The body is not the API server's own, and a proxy may repeat the token in it.
		return broken("the API server answered HTTP %d; check it, and any proxy in front of it", answer.ErrStatus.Code)
	case apierrors.IsNotFound(err):
		return newError(NotFound, "node_not_found", "the API server answered: %s", safetext.Excerpt(err.Error()))
	case apierrors.IsForbidden(err):
		return newError(Denied, "forbidden", "the API server refused: %s", safetext.Excerpt(err.Error()))
	}
	return broken("the API server answered: %s", safetext.Excerpt(err.Error()))
}
