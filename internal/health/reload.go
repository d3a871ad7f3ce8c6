package health

import "context"

// reloadRequest asks the loop to change its groups. The loop does that between two refreshes, so that it stays the only writer.
type reloadRequest struct {
	groups []Group
	done   chan error
}

// Reload fetches a snapshot of other groups. If that succeeds, it serves the snapshot, and refreshes those groups from then on.
// If it fails, nothing changes. Run must be running.
func (s *Service) Reload(ctx context.Context, groups []Group) error {
	request := reloadRequest{groups: groups, done: make(chan error, 1)}
	select {
	case s.reloads <- request:
		return <-request.done
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Service) reload(ctx context.Context, groups []Group) error {
	refresh := s.build(ctx, s.reloadStore, groups, s.opts.Now())
	if refresh.Err != nil {
		return refresh.Err
	}
	s.metrics.changeGroups(s.opts.Groups, groups)
	s.opts.Groups = groups
	s.swap(ctx, refresh)
	return nil
}
