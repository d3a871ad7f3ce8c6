// Command node-console serves the node view with a page for each node, from which the person on call can drain, fence and delete.
package main

import (
	"context"
	"fmt"
	"io"
	stdlog "log"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"k8s.io/klog/v2"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/process/buildinfo"
	nodeconsole "github.com/cluster-health/cluster-health/services/node-console"
)

const (
	exitOK       = 0
	exitFailure  = 1
	exitBadInput = 2
)

const usage = `Serves the node view, with a page for each node. With NODE_ACTIONS=true it can drain, fence and delete.

Usage:
  NODE_CLUSTERS=my-context node-console    serve, with the settings below
  node-console version                     print the version
  node-console --help                      print this text

Settings, from the environment:
%s
The METRICS_ settings count only with NODE_REPORT_METRIC.
Exit codes: 0 success, 1 failure, 2 bad settings or arguments.
`

func main() {
	// Silence the loggers of net/http and client-go. They repeat what a server sends, which may be a secret.
	stdlog.SetOutput(io.Discard)
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	os.Exit(run(strings.Join(os.Args[1:], " ")))
}

func run(args string) int {
	switch args {
	case "":
		return serve()
	case "help", "-h", "-help", "--help":
		fmt.Printf(usage, config.ConsoleHelp())
	case "version", "--version":
		fmt.Println("node-console", buildinfo.Version(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	default:
		fmt.Fprintln(os.Stderr, "node-console: unknown arguments; settings come from the environment: see --help")
		return exitBadInput
	}
	return exitOK
}

func serve() int {
	cfg, err := config.LoadForConsole(os.Environ())
	if err != nil {
		fmt.Fprintln(os.Stderr, "node-console:", strings.ReplaceAll(err.Error(), "\n", "\nnode-console: "))
		return exitBadInput
	}
	log := slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: cfg.LogLevel}))
	signal.Ignore(syscall.SIGPIPE) // A log reader that dies must not end a drain.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := nodeconsole.Run(ctx, cfg, log, os.Stderr); err != nil {
		log.Error("cannot serve", "error", err)
		return exitFailure
	}
	return exitOK
}
