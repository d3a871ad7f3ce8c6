package testbed

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// InstallStore returns the path of VictoriaMetrics, and installs it the first time.
func InstallStore(ctx context.Context, progress io.Writer) (string, error) {
	return install(ctx, progress, "github.com/VictoriaMetrics/VictoriaMetrics/app/victoria-metrics", "v1.151.0")
}

// InstallPrometheus returns the path of Prometheus 3.16, and installs it the first time.
func InstallPrometheus(ctx context.Context, progress io.Writer) (string, error) {
	// Service discovery, with every cloud's SDK, would be most of the build.
	return install(ctx, progress, "github.com/prometheus/prometheus/cmd/prometheus", "v0.316.0", "-tags=remove_all_sd")
}

// InstallKwok returns the path of kwok, which stands in for a kubelet, and installs it the first time.
// It also returns the folder of its source, which has the files that tell it how to behave.
func InstallKwok(ctx context.Context, progress io.Writer) (program, source string, err error) {
	const (
		module  = "sigs.k8s.io/kwok"
		version = "v0.8.0"
	)
	program, err = install(ctx, progress, module+"/cmd/kwok", version)
	if err != nil {
		return "", "", err
	}
	var download struct{ Dir string }
	text, err := runGo(ctx, os.TempDir(), nil, "mod", "download", "-json", module+"@"+version)
	if err == nil {
		err = json.Unmarshal([]byte(text), &download)
	}
	return program, download.Dir, err
}

// install builds a program into the module's .tools, unless it is there. That keeps its many dependencies out of go.mod.
func install(ctx context.Context, progress io.Writer, pkg, version string, flags ...string) (string, error) {
	name := path.Base(pkg)
	root, err := moduleRoot(ctx)
	if err != nil {
		return "", err
	}
	tools := filepath.Join(root, ".tools")
	program := filepath.Join(tools, name+"-"+version)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	fmt.Fprintf(progress, "Installing %s %s into .tools (once; it takes a few minutes)\n", name, version)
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
		slices.Concat([]string{"install"}, flags, []string{pkg + "@" + version})...)
	if err != nil {
		return "", err
	}
	return program, os.Rename(filepath.Join(scratch, name), program)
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
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(stdout)), nil
}
