package statuspage

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// SetNotices replaces those of the file, and returns once the page shows them. The caller must not change the list afterwards.
func (s *Service) SetNotices(list notices.List) {
	s.notices.SetFile(list, s.opts.Now().Unix())
	s.save()
	s.markChanged()
	s.publish()
}

// Notices returns those of the desk and of the file, public or not, as they were written.
func (s *Service) Notices() notices.List {
	posted, isLoaded := s.desk.Notices()
	list := s.notices.List().WithDesk(posted)
	list.IsIncomplete = list.IsIncomplete || s.opts.HasDesk && !isLoaded
	return list
}

// ChangeNotice changes one notice of the desk, and returns once the database has that and the page shows it.
func (s *Service) ChangeNotice(ctx context.Context, id string, change database.Change) error {
	db, err := s.DB()
	if err != nil {
		return err
	}
	err = s.desk.Change(ctx, db, id, change)
	if err != nil {
		return err
	}
	s.markChanged()
	s.publish()
	return nil
}

// CatchUp takes in what has been posted through other replicas, without waiting for the next poll.
func (s *Service) CatchUp(ctx context.Context) error {
	db, err := s.DB()
	if err != nil {
		return err
	}
	changes, err := s.desk.Load(ctx, db)
	if err != nil {
		return err
	}
	if s.caughtUpTo.Load() != changes { // The keeper may have taken them in, and not have had them shown yet.
		s.markChanged()
		s.publish()
		s.caughtUpTo.Store(changes)
	}
	return nil
}

// Directory returns the groups as notices see them, with those of some names that their rows have.
func (s *Service) Directory(names []string) (directory notices.Directory) {
	for _, t := range s.layout.Load().trackers {
		t.WithRecord(func(r *status.Record) { directory = append(directory, r.ForNotices(names)) })
	}
	return directory
}

// Warnings returns what is amiss with a list of notices now, apart from its faults.
func (s *Service) Warnings(list notices.List) []string {
	return s.warnings(list, s.Directory(notices.Names(list.Notices)))
}

// warnings is Warnings for a caller that has the list's directory.
func (s *Service) warnings(list notices.List, directory notices.Directory) (warnings []string) {
	_, ofFile := list.Findings()
	warnings = append(warnings, ofFile...)
	now := s.opts.Now()
	for _, notice := range list.Notices {
		warnings = append(warnings, directory.Warnings(notice, now.AddDate(0, 0, -s.opts.Days).Unix(), now.Unix())...)
	}
	return warnings
}

// logWarnings logs each when it first applies.
func (s *Service) logWarnings(warnings []string) {
	current := map[string]bool{}
	for _, warning := range warnings {
		if !s.warned[warning] {
			s.opts.Logger.Warn("notices warning", "warning", warning)
		}
		current[warning] = true
	}
	s.warned = current
}
