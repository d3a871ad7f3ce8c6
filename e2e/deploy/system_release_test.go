//go:build system

package deploy

import (
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

const releaseTag = "v9.8.7"

// cloneRelease returns a clone of a repository in which the work tree, as it is now, has releaseTag.
func cloneRelease(t testing.TB) string {
	t.Helper()
	git := e2e.FromDebian(t, "git", "git")
	origin := t.TempDir()
	clone := t.TempDir()
	e2e.Execute(t, origin, git, "init", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--no-gpg-sign", "-m", "Release"}, {"tag", "--no-sign", releaseTag}} {
		e2e.Execute(t, "../..", git, append([]string{"--git-dir=" + origin, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	e2e.Execute(t, "", git, "clone", "file://"+origin, clone)
	return clone
}

func TestSystemBuildInstallAndDist(t *testing.T) {
	t.Parallel()
	clone := cloneRelease(t)
	bin := t.TempDir()
	unpacked := t.TempDir()
	here := runtime.GOOS + "_" + runtime.GOARCH
	dist := filepath.Join(clone, "dist")
	// The console is packed only for this system, since each further one would take minutes to compile.
	e2e.Execute(t, clone, e2e.FromDebian(t, "make", "make"), "build", "install", "dist", "GOBIN="+bin, "SYSTEMS="+here)
	for program, unit := range map[string]string{e2e.ServiceProgram: "systemd/cluster-health.service\nsystemd/settings.env\n", e2e.ConsoleProgram: ""} {
		archive := fmt.Sprintf("%s_%s_%s.tar.gz", program, releaseTag, here)
		e2e.ExpectText(t, e2e.Execute(t, dist, "sha256sum", "--check", "checksums.txt"), archive+": OK")
		e2e.ExpectEqual(t, e2e.Execute(t, dist, "tar", "-xvzf", archive), "README.md\n"+unit+program+"\n")
		for _, dir := range []string{clone, bin, dist} {
			e2e.ExpectText(t, e2e.Execute(t, dir, "./"+program, "version"), program+" "+releaseTag+" ")
		}
	}

	e2e.Execute(t, clone, e2e.FromDebian(t, "make", "make"), "dist", "PROGRAMS="+e2e.ServiceProgram)
	sums := e2e.Execute(t, dist, "sha256sum", "--check", "checksums.txt")
	for _, system := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		archive := fmt.Sprintf("%s_%s_%s.tar.gz", e2e.ServiceProgram, releaseTag, system)
		dir := filepath.Join(unpacked, system)
		e2e.ExpectText(t, sums, archive+": OK")
		e2e.Must(t, os.Mkdir(dir, 0o755))
		e2e.Execute(t, dir, "tar", "-xzf", filepath.Join(dist, archive))
		info, err := buildinfo.ReadFile(filepath.Join(dir, e2e.ServiceProgram))
		e2e.Must(t, err)
		goos, goarch, _ := strings.Cut(system, "_")
		e2e.ExpectText(t, info.String(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")
		if binary, err := elf.Open(filepath.Join(dir, e2e.ServiceProgram)); err == nil {
			if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
				t.Errorf("%s is not static", system)
			}
			e2e.Must(t, binary.Close())
		}
	}

	e2e.Must(t, os.RemoveAll(clone))
	for _, dir := range []string{bin, filepath.Join(unpacked, here)} {
		s := e2e.StartWrapped(t, e2e.Settings(e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin), "env", "--chdir=/", filepath.Join(dir, e2e.ServiceProgram))
		expectTheSharedRow(t, s)
		e2e.ExpectText(t, string(s.Admin("/metrics").Body), `version="`+releaseTag+`"`)
	}
}

// expectTheSharedRow wants the shared store's row by the real clock, since a release ignores that of the tests.
func expectTheSharedRow(t *testing.T, s e2e.Service) {
	t.Helper()
	got := e2e.Decode(t, s.AwaitHealth().Body)
	e2e.ExpectEqual(t, got.Groups, []e2e.Group{{Header: "Nodes", Names: []string{"a"}, Values: [][]any{e2e.Row(1.0, nil)}}})
	end := time.Unix(got.Start, 0).Add(30 * e2e.Day)
	if age := time.Since(end); age < 0 || age > e2e.Day+time.Hour { // Midnight may have passed since the refresh.
		t.Errorf("the days end at %s", end)
	}
}

func TestSystemTheImage(t *testing.T) {
	t.Parallel()
	const caBundle = "/etc/ssl/certs/ca-certificates.crt"
	storage := t.TempDir()
	tool := e2e.FromDebian(t, "buildah", "buildah")
	flags := []string{"--storage-driver=vfs", "--root=" + storage + "/root", "--runroot=" + storage + "/run"}
	buildah := func(args ...string) string {
		t.Helper()
		return strings.TrimSpace(e2e.Execute(t, "../..", tool, slices.Concat(flags, args)...))
	}

	// A stand-in for the golang image, so that nothing is pulled: this machine's shell, CA roots and Go.
	base := buildah("from", "scratch")
	for _, path := range append(regexp.MustCompile(`/\S+`).FindAllString(e2e.Execute(t, "", "ldd", "/bin/sh"), -1), "/bin/sh", caBundle) {
		target, err := filepath.EvalSymlinks(path)
		e2e.Must(t, err)
		buildah("copy", base, target, path)
	}
	buildah("config", "--env=PATH=/usr/local/go/bin", "--env=GOMODCACHE=/modules", "--env=GOCACHE=/cache", "--env=GOTMPDIR=/", "--env=GOPROXY=off", base)
	buildah("commit", base, "localhost/go-stand-in")
	e2e.Execute(t, "../..", "go", "mod", "download")
	folders := strings.Split(e2e.Execute(t, "", "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"), "\n")
	// containerOf builds and checks a program's image. It returns the arguments that run a container of it, with the given settings.
	containerOf := func(program string, env []string, target ...string) []string {
		image := "localhost/" + program
		buildah(slices.Concat([]string{"build", "--isolation=chroot", "--pull-never", "--tag=" + image,
			"--volume=" + folders[0] + ":/usr/local/go:ro", "--volume=" + folders[1] + ":/modules", "--volume=" + folders[2] + ":/cache",
			"--build-arg=GO_IMAGE=localhost/go-stand-in", "--build-arg=VERSION=" + releaseTag, "--build-arg=REVISION=0123abc"}, target, []string{"."})...)

		config := buildah("inspect", "--type=image", "--format={{with .OCIv1.Config}}{{.User}} {{.Entrypoint}} {{.Labels}}{{end}}", image)
		e2e.ExpectText(t, config, "65532:65532 [/"+program+"] ", "image.title:"+program, "org.opencontainers.image.version:"+releaseTag, "org.opencontainers.image.revision:0123abc")
		container := buildah("from", "--pull-never", image)
		var files []string
		e2e.Must(t, fs.WalkDir(os.DirFS(buildah("mount", container)), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, "/"+path)
			}
			return err
		}))
		e2e.ExpectEqual(t, files, slices.Sorted(slices.Values([]string{"/" + program, caBundle})))
		args := slices.Concat(flags, []string{"run", "--isolation=chroot"})
		for _, setting := range env {
			args = append(args, "--env="+setting)
		}
		return append(args, container, "/"+program)
	}

	env := e2e.Settings(e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin, e2e.WithPage, "DATABASE=/var/lib/cluster-health/status.db")
	s := e2e.StartWrapped(t, os.Environ(), tool, containerOf(e2e.ServiceProgram, env)...)
	s.OnAdmin().AwaitText("/metrics", "cluster_health_database_up 1")
	expectTheSharedRow(t, s)
	e2e.ExpectText(t, string(s.Admin("/metrics").Body), `version="`+releaseTag+`"`)

	env = []string{"NODE_CLUSTERS=in-cluster", "ADMIN_LISTEN=127.0.0.1:0"}
	e2e.ExpectEqual(t, e2e.StartWrapped(t, os.Environ(), tool, containerOf(e2e.ConsoleProgram, env, "--target=node-console")...).Get("/nodes").Status, 401)
}

func TestSystemActionlintAcceptsTheWorkflows(t *testing.T) {
	t.Parallel()
	e2e.Execute(t, "../..", e2e.FromConda(t, "actionlint", "actionlint"), ".github/workflows/ci.yml", ".github/workflows/release.yml")
}
