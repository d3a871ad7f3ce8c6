package render

import "github.com/cluster-health/cluster-health/internal/nodes"

// Tone is the colour in which a node is shown. The greater is the worse.
type Tone int

// The tones are those of the status page, since the pages share one style.
const (
	Grey Tone = iota
	Green
	Amber
	Red
)

// String returns the tone's class in the style.
func (t Tone) String() string {
	return [...]string{Grey: "unknown", Green: "operational", Amber: "degraded", Red: "down"}[t]
}

// ToneOf returns the tone of a node.
func ToneOf(n nodes.Node) Tone {
	switch shownState(n) {
	case nodes.Lost, nodes.Offline:
		return Red
	case nodes.Busy, nodes.Cordoned, silent:
		return Amber
	case nodes.Ready:
		return Green
	}
	return Grey
}
