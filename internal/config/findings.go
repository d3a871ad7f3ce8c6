package config

import (
	"errors"
	"fmt"

	"github.com/cluster-health/cluster-health/internal/query/lint"
)

// Warning is about a setting that loads, but is unlikely to do what was meant.
type Warning struct {
	Text string
	// The last warning about a daily query has the position of its group, and any query to paste in its place.
	Group int
	Try   string
}

func (w Warning) String() string { return lint.WithTry(w.Text, w.Try) }

// findings collects faults and warnings, so that one run can report all of them.
type findings struct {
	faults   []error
	warnings []Warning
}

// add adds a fault that names its own place, unless it is nil.
func (f *findings) add(err error) {
	if err != nil {
		f.faults = append(f.faults, err)
	}
}

func (f *findings) fault(place string, err error) {
	f.faults = append(f.faults, fmt.Errorf("%s: %w", place, err))
}

func (f *findings) warn(place, text string) {
	f.warnings = append(f.warnings, Warning{Text: place + ": " + text})
}

// err returns the faults, each on a line of its own, or nil.
func (f *findings) err() error { return errors.Join(f.faults...) }

func (f *findings) result(cfg Config) (Config, error) {
	if err := f.err(); err != nil {
		return Config{}, err
	}
	cfg.Warnings = f.warnings
	return cfg, nil
}
