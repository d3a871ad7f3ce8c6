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
// The program may also be one that runs the service in turn, such as a shell.
func StartService(ctx context.Context, program string, env []string, args ...string) (*Service, error) {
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
