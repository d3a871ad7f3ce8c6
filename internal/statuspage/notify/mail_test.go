package notify

import (
	"fmt"
	"io"
	"net"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wneessen/go-mail"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

// relay is an SMTP server for the replies that a real one does not give on demand. It ends each connection after two mails.
type relay struct {
	*Mail
	mu       sync.Mutex
	refusals map[string]string // by the start of a command, or by "" for the greeting
	mails    []string
	dials    int
}

func newRelay(t *testing.T, login *url.Userinfo) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{Mail: &Mail{Server: &url.URL{Scheme: "smtp", Host: listener.Addr().String(), User: login}, From: &netmail.Address{Address: "status@example.com"}}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.serve(textproto.NewConn(conn))
		}
	}()
	return r
}

func (r *relay) refuse(refusals map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusals = refusals
	r.dials = 0
}

func (r *relay) replyTo(command, usual string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if command == "" {
		r.dials++
	}
	for start, refusal := range r.refusals {
		if strings.HasPrefix(command, start) {
			return refusal
		}
	}
	return usual
}

func (r *relay) serve(conn *textproto.Conn) {
	defer func() { _ = conn.Close() }()
	_ = conn.PrintfLine("%s", r.replyTo("", "220 ready"))
	for count := 0; count < 2; {
		command, err := conn.ReadLine()
		if err != nil {
			return
		}
		usual := map[string]string{"EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 yes", "DATA": "354 go on", "QUIT": "221 bye"}[(command + "    ")[:4]]
		if usual == "" {
			usual = "250 ok"
		}
		_ = conn.PrintfLine("%s", r.replyTo(command, usual))
		if command == "DATA" {
			message, err := netmail.ReadMessage(conn.DotReader())
			if err != nil {
				return
			}
			r.mu.Lock()
			r.mails = append(r.mails, strings.Trim(message.Header.Get("To"), "<>")+strings.TrimPrefix(message.Header.Get("Subject"), "[Status]"))
			r.mu.Unlock()
			_, _ = io.Copy(io.Discard, message.Body)
			_ = conn.PrintfLine("250 queued")
			count++
		}
	}
}

// take returns the mails since the last call, by address and then in their order.
func (r *relay) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.mails = nil }()
	slices.SortStableFunc(r.mails, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	return strings.ReplaceAll(strings.Join(r.mails, ", "), "@example.com", "")
}

func (w *world) subscribe(local string, rows ...notices.Target) {
	_, err := w.db.Import(w.t.Context(), []subscribers.Subscriber{{Address: local + "@example.com", Rows: rows}}, w.now.Load())
	must(w.t, err)
}

func TestKeptSubscribersGetTheNoticesOfTheirRowsAndNoOutage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := newRelay(t, nil)
	s := w.start(server.Mail)
	w.subscribe("all")
	w.subscribe("group", notices.Target{Group: "A"})
	w.subscribe("other", notices.Target{Group: "B", Name: "x"})
	w.subscribe("row", notices.Target{Group: "A", Name: "x"})
	w.add(events.Outage, "outage", 0, "x")
	w.add(events.Incident, "x", 0, "x")
	w.add(events.Incident, "y", 0, "y")
	w.add(events.Maintenance, "a", 0, "")
	w.add(events.Maintenance, "page", 0)
	w.add(events.Incident, "hidden", 0).IsPageWide = false
	reach, err := s.Reach(t.Context(), w.list.Events[:2])
	must(t, err)
	expect(t, reach, Reach{Subscribers: 3})
	w.after(0, s)
	expect(t, server.take(), "all x, all y, all a, all page, all hidden, group x, group y, group a, group page, other page, row x, row a, row page")
	w.subscribe("late")
	w.after(tidySecs, s)
	expect(t, server.take(), "")
}

func TestKeptAddressThatIsRefusedHoldsUpNoOtherAndIsInNoLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := newRelay(t, nil)
	server.refuse(map[string]string{
		"RCPT TO:<full.box":  "452 4.2.2 Full.Box is over quota",
		"RCPT TO:<no.such":   "550 5.1.1 <no.such@example.com>: user unknown",
		"RCPT TO:<no.relay":  "554 5.7.1 <no.relay@example.com>: relay access denied",
		"RCPT TO:<will.quit": "451 later",
	})
	s := w.start(server.Mail)
	for _, local := range []string{"full.box", "no.such", "no.relay", "well", "will.quit"} {
		w.subscribe(local)
	}
	w.add(events.Incident, "1", 0)
	w.add(events.Incident, "2", 0)
	w.after(0, s)
	expect(t, server.take(), "well 1, well 2")
	expect(t, w.backlog(database.Mail), "6 waiting, 3 failing, 2 given up")
	failures, err := w.db.Failures(t.Context(), database.Mail, 10)
	must(t, err)
	for _, failed := range failures {
		local, _, _ := strings.Cut(failed.Address, "@")
		if strings.Contains(strings.ToLower(failed.Error+w.log.String()), local) || !strings.Contains(failed.Error, "RCPT") {
			t.Errorf("%s has the error %s", failed.Address, failed.Error)
		}
		if local == "will.quit" {
			_, err = w.db.Unsubscribe(t.Context(), failed.Recipient)
			must(t, err)
		}
	}
	server.refuse(nil)
	w.after(minRetrySecs, s)
	expect(t, server.take(), "full.box 1, full.box 2, no.relay 1, no.relay 2")
}

func TestKeptServerThatIsDownIsNotTriedForEachSubscriber(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := newRelay(t, url.UserPassword("user", "pa55word"))
	server.refuse(map[string]string{"AUTH": "535 not AHVzZXIAcGE1NXdvcmQ= pa55word"})
	s := w.start(server.Mail)
	for i := range 50 {
		w.subscribe(fmt.Sprint("s", i))
	}
	w.add(events.Incident, "1", 0)
	w.after(0, s)
	w.after(restSecs-1, s)
	server.mu.Lock()
	expect(t, server.dials, mailConnections)
	server.mu.Unlock()
	expect(t, strings.Contains(w.log.String(), "refuses the login, with the code 535"), true)
	expect(t, strings.Contains(w.log.String(), "pa55word") || strings.Contains(w.log.String(), "AHVz"), false)
	server.refuse(map[string]string{"RCPT": "421 4.7.0 slow down"})
	w.after(1, s)
	server.mu.Lock()
	expect(t, server.dials, mailConnections)
	server.mu.Unlock()
	server.refuse(nil)
	w.after(restSecs, s)
	expect(t, strings.Count(server.take(), " 1"), 50)
}

func TestALoginLeavesTheMachineOnlyWithTLS(t *testing.T) {
	for text, want := range map[string]string{
		"smtp://u:p@mail.example.com":      "587 " + mail.TLSMandatory.String(),
		"smtp://u@localhost.example.com:2": "2 " + mail.TLSMandatory.String(),
		"smtp://u:p@[::1]:25":              "25 " + mail.TLSOpportunistic.String(),
		"smtp://mail.example.com":          "25 " + mail.TLSOpportunistic.String(),
		"smtps://u:p@mail.example.com":     "465 " + mail.NoTLS.String(),
	} {
		address, err := url.Parse(text)
		must(t, err)
		s := newServer(address, "")
		expect(t, s.port()+" "+s.startTLS().String(), want)
	}
}
