package healthapi

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// connectionLimits divides the descriptors that the process may open. More than a third
// stays free for the refresh, the other loops and their files, whatever the clients do.
func connectionLimits() (public, admin int) {
	descriptors := maxDescriptors()
	return descriptors / 2, descriptors / 8
}

// limitedListener keeps at most limit connections open. Give its track method to the server, as ConnState.
//
// At the limit it closes idle connections to make room. netutil.LimitListener would only wait,
// so that idle clients could lock all others out for minutes.
type limitedListener struct {
	*net.TCPListener
	limit    int
	began    time.Time
	isClosed atomic.Bool
	conns    sync.Map // the open ones, as keys
	open     atomic.Int64
}

// trackedConn is a connection that knows how long it has been idle, so that a request needs no lock to say so.
type trackedConn struct {
	*net.TCPConn
	// idleSince is when it began to wait for a request, as a time.Duration from the listener's start.
	// It is 0 from the end of a request's headers to the end of the response.
	idleSince atomic.Int64
}

func limitListener(listener *net.TCPListener, limit int) *limitedListener {
	return &limitedListener{TCPListener: listener, limit: limit, began: time.Now()}
}

func (l *limitedListener) isFull() bool { return l.open.Load() >= int64(l.limit) }

// Accept waits until there is room for a connection, and then for the connection.
func (l *limitedListener) Accept() (net.Conn, error) {
	for l.isFull() && !l.isClosed.Load() {
		l.closeIdle()
		time.Sleep(10 * time.Millisecond)
	}
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &trackedConn{TCPConn: conn}, nil
}

func (l *limitedListener) Close() error {
	l.isClosed.Store(true)
	return l.TCPListener.Close()
}

// closeIdle closes the connections that have brought no request for idleGrace.
func (l *limitedListener) closeIdle() {
	for key := range l.conns.Range {
		conn := key.(*trackedConn)
		since := time.Duration(conn.idleSince.Load())
		if since != 0 && time.Since(l.began)-since > idleGrace {
			_ = conn.Close()
		}
	}
}

func (l *limitedListener) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		l.open.Add(1)
		l.conns.Store(conn, nil)
		fallthrough
	case http.StateIdle:
		conn.(*trackedConn).idleSince.Store(int64(time.Since(l.began)))
	case http.StateActive:
		conn.(*trackedConn).idleSince.Store(0)
	case http.StateClosed, http.StateHijacked:
		l.conns.Delete(conn)
		l.open.Add(-1)
	}
}

// awaitNoConnections returns once every connection has ended.
func (l *limitedListener) awaitNoConnections() {
	for l.open.Load() > 0 {
		time.Sleep(10 * time.Millisecond)
	}
}
