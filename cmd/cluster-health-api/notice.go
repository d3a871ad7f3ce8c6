package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"strings"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const noticeUsage = `notice takes one of these, with ADMIN_URL and DESK_TOKEN_FILE in the environment:
  notice open --title TITLE [--text TEXT] [--impact minor] [--affects ROW]... [--group GROUP] [--status investigating] [--at TIME] [--id ID]
  notice update ID --status STATUS [--text TEXT] [--at TIME]
  notice resolve ID [--text TEXT] [--at TIME]
  notice list
With --quiet, no mail or webhook is sent.`

func notice(args []string) int {
	var complaint strings.Builder // of the flags, which ends in a list of them
	run, ok := readNoticeFlags(args, &complaint)
	if !ok {
		cause, _, _ := strings.Cut(complaint.String(), "\n")
		return fail(exitBadInput, errors.New(strings.TrimSpace(safetext.Excerpt(cause)+"\n"+noticeUsage)))
	}
	client, err := config.LoadDeskClient(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	err = run(cli.Desk{DeskClient: client, Out: os.Stdout, Messages: os.Stderr})
	if errors.Is(err, cli.ErrRefused) {
		return fail(exitBadInput, err)
	}
	return finish(err)
}

func readNoticeFlags(args []string, complaints io.Writer) (run func(cli.Desk) error, ok bool) {
	if len(args) == 0 {
		return nil, false
	}
	var update notices.DraftUpdate
	flags := flag.NewFlagSet("notice", flag.ContinueOnError)
	flags.SetOutput(complaints)
	flags.StringVar(&update.Text, "text", "", "")
	flags.StringVar(&update.At, "at", "", "")
	flags.BoolVar(&update.IsQuiet, "quiet", false, "")
	switch args[0] {
	case "list":
		return func(d cli.Desk) error { return d.List(context.Background()) }, len(args) == 1
	case "open":
		return readOpenFlags(flags, &update, args[1:])
	case "update":
		flags.StringVar(&update.Status, "status", "", "")
	case "resolve":
		update.Status = notices.Resolved.String()
	default:
		return nil, false
	}
	id, ok := oneArgument(flags, args[1:])
	return func(d cli.Desk) error { return d.Update(context.Background(), id, update) }, ok
}

func readOpenFlags(flags *flag.FlagSet, update *notices.DraftUpdate, args []string) (run func(cli.Desk) error, ok bool) {
	var draft notices.Draft
	var group *string
	flags.StringVar(&draft.ID, "id", "", "")
	flags.StringVar(&draft.Title, "title", "", "")
	flags.StringVar(&draft.Impact, "impact", "", "")
	flags.StringVar(&update.Status, "status", notices.Investigating.String(), "")
	flags.Func("affects", "", func(name string) error {
		draft.Affects = append(draft.Affects, notices.DraftTarget{Name: &name})
		return nil
	})
	once(flags, "group", func(header string) error {
		group = &header
		return nil
	})
	ok = flags.Parse(args) == nil && flags.NArg() == 0
	if group != nil && draft.Affects == nil {
		draft.Affects = []notices.DraftTarget{{}}
	}
	for i := range draft.Affects {
		draft.Affects[i].Group = group
	}
	draft.Updates = []notices.DraftUpdate{*update}
	return func(d cli.Desk) error { return d.Open(context.Background(), draft) }, ok
}
