package status

import (
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
)

// AsBegun returns the outage as it read before its end.
func (o Outage) AsBegun() Outage {
	o.Open = true
	return o
}

// Heading returns the outage in a few words. Like Text, it does not follow an outage that is open.
func (o Outage) Heading(l locale.Locale) string {
	what := subject(o.Title, o.GroupTitle)
	if o.Mass != nil {
		what = subject(l.Plural("%s component", "%s components", len(o.Mass.Names)), o.GroupTitle)
	}
	downtime := o.About(l, l.Duration(format.Round(o.Downtime)))
	planned := format.Round(o.Planned)
	// Do not say "recovered", because an outage also ends when its row is retired.
	switch {
	case o.Open:
		return l.Say("%s: outage", what)
	case o.Mass != nil:
		return l.Say("%s: outage of %s", what, o.About(l, l.Duration(o.Secs())))
	case planned > 0:
		return l.Say("%s: %s of downtime, %s of it planned", what, downtime, l.Duration(planned))
	}
	return l.Say("%s: %s of downtime", what, downtime)
}

// Text returns the outage's times as a sentence or two.
func (o Outage) Text(l locale.Locale) string {
	start := o.AboutStart(l, l.Time(o.From))
	end := o.About(l, l.Time(o.To))
	switch {
	case o.Mass != nil && o.Open:
		return l.Say("Several components have been disrupted, the first since %s.", start)
	case o.Mass != nil && o.Mass.gone > 0:
		return l.Say("Several components were disrupted from %s to %s. Some have sent no data since.", start, end)
	case o.Mass != nil:
		return l.Say("Several components were disrupted from %s to %s.", start, end)
	case o.isFlapping && o.Open:
		return l.Say("Disrupted again since %s. It keeps failing, so this counts as one outage until it has been well for an hour.", start)
	case o.isFlapping:
		return l.Say("Disrupted on and off from %s to %s.", start, end)
	case o.Open:
		return l.Say("Disrupted since %s.", start)
	case o.FellSilent:
		return l.Say("Disrupted from %s until at least %s, when the data stopped.", start, end)
	}
	return l.Say("Disrupted from %s to %s.", start, end)
}

// About marks a time or a length of the outage, if that is not exact.
func (o Outage) About(l locale.Locale, figure string) string {
	if o.IsRough {
		return l.Say("about %s", figure)
	}
	return figure
}

// AboutStart is About for the outage's start, which may also have been earlier.
func (o Outage) AboutStart(l locale.Locale, start string) string {
	if o.BeganEarlier {
		return l.Say("%s or earlier", start)
	}
	return o.About(l, start)
}

// subject names a row and its group, either of which may be empty.
func subject(title, group string) string {
	if title == "" || group == "" {
		return title + group
	}
	return title + " (" + group + ")"
}
