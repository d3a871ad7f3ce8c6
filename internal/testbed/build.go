package testbed

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const storeVersion = "v1.151.0"

// InstallStore returns the path of VictoriaMetrics, and builds it into the module's .tools the first time.
// Installing it as a tool keeps its many dependencies out of go.mod.
func InstallStore(ctx context.Context, progress io.Writer) (string, error) {
	root, err := moduleRoot(ctx)
	if err != nil {
		return "", err
	}
	tools := filepath.Join(root, ".tools")
	program := filepath.Join(tools, "victoria-metrics-"+storeVersion)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	fmt.Fprintf(progress, "Installing VictoriaMetrics %s into .tools (once; it takes a minute or two)\n", storeVersion)
	if err := os.MkdirAll(tools, 0o755); err != nil {
		return "", err
	}
	// Build in a scratch folder and then rename, so that an interrupted install leaves nothing that looks finished.
	scratch, err := os.MkdirTemp(tools, "install-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	_, err = runGo(ctx, root, []string{"GOBIN=" + scratch, "GOTMPDIR=" + scratch, "CGO_ENABLED=0"},
		"install", "github.com/VictoriaMetrics/VictoriaMetrics/app/victoria-metrics@"+storeVersion)
	if err != nil {
		return "", err
	}
	return program, os.Rename(filepath.Join(scratch, "victoria-metrics"), program)
}

// Build compiles cmd/<name> of this module, and writes the program to the given path.
// It leaves out the data for debuggers, so that linking is quicker. Stack traces do not need it.
func Build(ctx context.Context, program, name string, flags ...string) error {
	root, err := moduleRoot(ctx)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"build", "-o", program, "-ldflags=-w"}, flags, []string{"./cmd/" + name})
	_, err = runGo(ctx, root, []string{"GOTMPDIR=" + filepath.Dir(program)}, args...)
	return err
}

func moduleRoot(ctx context.Context) (string, error) {
	return runGo(ctx, "", nil, "list", "-m", "-f", "{{.Dir}}", "github.com/cluster-health/cluster-health")
}

func runGo(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(stdout)), nil
}
