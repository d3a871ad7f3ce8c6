package actions

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

const eventTimeout = 5 * time.Second

// Outcome is how an action stands.
type Outcome string

// The outcomes.
const (
	Done      Outcome = "done"
	Started   Outcome = "started" // and goes on
	Cancelled Outcome = "cancelled"
	Failed    Outcome = "failed"
)

// Result is what came of an action.
type Result struct {
	Time     time.Time `json:"time"`
	Action   Action    `json:"action"`
	Reason   string    `json:"reason"`
	Outcome  Outcome   `json:"outcome"`
	Message  string    `json:"message"`
	Warnings []string  `json:"warnings"`

	job *job // the work that is left, for Do to start
}

func done(message string, args ...any) Result {
	return Result{Outcome: Done, Message: fmt.Sprintf(message, args...)}
}

// record completes a result, and keeps it in the log, in an Event on the node and for the node's page.
// t is nil if there is no node, or nothing about it has changed.
func (s *Service) record(req Request, t *target, result Result) Result {
	result.Time = now()
	result.Action = req.Action
	result.Reason = req.Reason
	result.Warnings = []string{}
	level := slog.LevelInfo
	if result.Outcome == Failed {
		level = slog.LevelError
	}
	s.log(level, req, string(result.Outcome), result.Message)
	if t == nil {
		return result
	}
	if err := t.createEvent(result); err != nil {
		result.Warnings = []string{"no Event was recorded on the node: " + explain(err).Message}
		s.opts.Logger.Warn("node event", "cluster", req.Cluster, "node", req.Node, "warning", result.Warnings[0])
	}
	s.memory.update(t, func(m *nodeMemory) { m.last = &result })
	return result
}

// recordError is record for an action that was not carried out. One that was refused makes no Event, so that it changes nothing.
func (s *Service) recordError(req Request, t *target, err *Error) (Result, *Error) {
	if err.Kind == Broken {
		s.record(req, t, Result{Outcome: Failed, Message: err.Message})
	} else {
		s.log(slog.LevelWarn, req, "refused", err.Message)
	}
	return Result{}, err
}

func (s *Service) log(level slog.Level, req Request, outcome, message string) {
	s.opts.Logger.Log(context.Background(), level, "node action", "cluster", req.Cluster, "node", req.Node, "action", req.Action,
		"force", req.Force, "reason", req.Reason, "outcome", outcome, "message", message)
}

// createEvent has a time of its own, since the action may have used up that of its request.
func (t *target) createEvent(result Result) error {
	ctx, cancel := context.WithTimeout(context.Background(), eventTimeout)
	defer cancel()
	at := metav1.NewTime(result.Time)
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: util.GenerateEventName(t.Name, time.Now().UnixNano())},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: t.Name, UID: t.object.UID},
		Type:           corev1.EventTypeNormal,
		Reason:         format.Capitalize(string(result.Action)) + format.Capitalize(string(result.Outcome)),
		Message:        format.Capitalize(result.Message),
		Source:         corev1.EventSource{Component: component},
		FirstTimestamp: at,
		LastTimestamp:  at,
		Count:          1,
	}
	if result.Outcome == Failed {
		event.Type = corev1.EventTypeWarning
	}
	if result.Reason != "" {
		event.Message += ". Reason: " + safetext.Printable(result.Reason) // kubectl prints it.
	}
	// A node has no namespace, and Kubernetes keeps its Events in the default one.
	_, err := t.client.CoreV1().Events(metav1.NamespaceDefault).Create(ctx, event, metav1.CreateOptions{})
	return err
}

// now returns the time as the JSON has it.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
