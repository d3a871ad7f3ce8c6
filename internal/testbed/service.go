package testbed

import (
	"context"
	"os"
)

// Service is a running cluster-health-api.
type Service struct {
	*Process
	URL string // without /health
}

// StartService runs the service with env as its whole environment, and returns once it listens.
func StartService(ctx context.Context, program string, env ...string) (*Service, error) {
	return StartServiceWith(ctx, program, env)
}

// StartServiceWith is StartService for a program that takes arguments, such as one that runs the service in turn.
func StartServiceWith(ctx context.Context, program string, env []string, args ...string) (*Service, error) {
	process, err := Start(program, env, args...)
	if err != nil {
		return nil, err
	}
	address, err := process.Await(ctx, `"msg":"listening","address":"([^"]+)"`)
	if err != nil {
		_ = process.Stop(os.Kill)
		return nil, err
	}
	return &Service{Process: process, URL: "http://" + address}, nil
}
