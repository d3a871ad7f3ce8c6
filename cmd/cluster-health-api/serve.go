package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	healthapi "github.com/cluster-health/cluster-health/services/cluster-health-api"
)

func serve() int {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP) // before the files are read, so that no edit is missed
	cfg, err := config.Load(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	log := slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: cfg.LogLevel}))
	signal.Ignore(syscall.SIGPIPE) // A log reader that dies must not take /health with it.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	reload := healthapi.Reload{Signals: hangups, Load: loadAgain}
	if err := healthapi.Serve(ctx, cfg, reload, log); err != nil {
		return exitFailure
	}
	return exitOK
}

// loadAgain is config.Load for a service that must outlive a bad file.
// It lets a child process try first, since a query that is too slow to parse takes memory until its process ends.
func loadAgain(ctx context.Context) (config.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	self, err := runningBinary()
	if err == nil {
		child := exec.CommandContext(ctx, self, "check", "--offline")
		child.Env = append(os.Environ(), "NOTICES_FILE=") // A fault in the notices stops nothing else.
		_, err = child.Output()
	}
	// The exit code does not tell, since a crash has the same.
	exit, ok := errors.AsType[*exec.ExitError](err)
	if ok && strings.HasPrefix(string(exit.Stderr), errorPrefix) {
		return config.Config{}, errors.New(strings.TrimSpace(strings.ReplaceAll(string(exit.Stderr), errorPrefix, "")))
	}
	// With no binary left to run, the reload matters more than the trial.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return config.Config{}, fmt.Errorf("cannot run check --offline on the files: %w; run it yourself, and restart the service if it passes", err)
	}
	return config.Load(os.Environ())
}

// runningBinary returns a path to this program. On Linux it holds even after an upgrade has removed or replaced the file.
func runningBinary() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
