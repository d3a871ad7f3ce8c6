package statuspage

import (
	"context"
	"errors"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/keep"
)

// restorePatience is how long the first round waits for the database.
const restorePatience = 5 * time.Second

func (s *Service) newKeeper() *keep.Keeper {
	return keep.New(keep.Options{
		Location:   s.opts.Database,
		Trackers:   func() []*collect.Tracker { return s.layout.Load().trackers },
		Notices:    s.notices,
		Desk:       &s.desk,
		OnChange:   s.markChanged,
		OnForget:   s.requestRound,
		Now:        s.opts.Now,
		Logger:     s.opts.Logger,
		Registerer: s.opts.Registerer,
	})
}

// DB returns the database of a page that has one, unless that is away.
func (s *Service) DB() (*database.DB, error) {
	db := s.keeper.DB()
	if db == nil {
		return nil, errors.New("DATABASE: it is not open; the lines of the log with the message database have the cause")
	}
	return db, nil
}

// save has what is new written to the database, if there is one. It does not wait for that.
func (s *Service) save() {
	if s.keeper != nil {
		s.keeper.Wake()
	}
}

// AwaitSaved gives the database a moment to take the last news, once the context of Run has ended.
func (s *Service) AwaitSaved() {
	if s.keeper != nil {
		s.keeper.AwaitStop()
	}
}

// restore starts the keeper, and shows what the database has. It returns when the rounds may begin.
// If the database is open but slow, they fetch only the states until it has given the past.
func (s *Service) restore(ctx context.Context) {
	go s.keeper.Run(ctx)
	select {
	case <-s.keeper.Tried():
		go s.publish()
		return
	case <-time.After(restorePatience):
	}
	if s.keeper.DB() == nil {
		return
	}
	s.collector.IsRestoring.Store(true)
	go func() {
		<-s.keeper.Tried()
		s.collector.IsRestoring.Store(false)
		s.requestRound()
	}()
}
