//go:build system

package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

const lastRelease = "318ed3e"

// build is a program of the service, with a name for its figures.
type build struct{ name, program string }

// releaseAndNow builds the last release and the work tree, both as make build does, and copies them as an unpacked archive would have them.
func releaseAndNow(t testing.TB) []build {
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	e2e.Execute(t, "../..", "git", "archive", "-o", archive, lastRelease)
	e2e.Execute(t, source, "tar", "-xf", archive)
	compile := func(name, source string) build {
		linked := filepath.Join(t.TempDir(), name)
		e2e.Execute(t, source, "env", "CGO_ENABLED=0", "go", "build", "-tags=testclock", "-trimpath", "-ldflags=-s -w", "-o", linked, "./cmd/cluster-health-api")
		// The kernel may cache the linker's own file in huge pages, and then counts megabytes as resident that no code has touched.
		program := filepath.Join(t.TempDir(), name)
		e2e.Must(t, os.WriteFile(program, nil, 0o700))
		e2e.Execute(t, "", "dd", "if="+linked, "of="+program, "bs=32k")
		return build{name, program}
	}
	return []build{compile(lastRelease, source), compile("now", "../..")}
}

// BenchmarkSystemCoreAlone has the five required settings and 100 rows, and loads the last release and this one in turn.
func BenchmarkSystemCoreAlone(b *testing.B) {
	store := startInstantStore(b, steadyFleet(100))
	builds := releaseAndNow(b)
	figures := map[string]float64{}
	var services []e2e.Service
	for _, build := range builds {
		env := e2e.Settings(store, e2e.Groups("Nodes", e2e.NodeQuery), "PATH="+os.Getenv("PATH"))
		s := e2e.StartWrapped(b, env, "taskset", "-c", "0", build.program)
		durations(s, "refresh", 10)
		figures[build.name+"-idle-MiB"] = peakMiB(s)
		services = append(services, s)
	}

	turns := map[string][]float64{}
	for turn := range 31 {
		var rates [2]float64
		for _, i := range []int{turn % 2, 1 - turn%2} {
			rates[i], _ = hammer(b, services[i].URL+"/health", "gzip", time.Second)
			turns[builds[i].name+"-req/s"] = append(turns[builds[i].name+"-req/s"], rates[i])
		}
		turns["of-release"] = append(turns["of-release"], rates[1]/rates[0])
	}
	for name, values := range turns {
		figures[name] = median(values)
	}
	for i, s := range services {
		figures[builds[i].name+"-peak-MiB"] = peakMiB(s)
		figures[builds[i].name+"-anonymous-MiB"] = memoryMiB(s, "RssAnon")
	}
	report(b, figures)
}
