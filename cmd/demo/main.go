// Command demo runs the service against a real VictoriaMetrics that holds a synthetic fleet.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const startTimeout = 2 * time.Minute

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address of the service")
	flag.Parse()

	// A closed terminal or pipe must clean up as Ctrl-C does.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE)
	err := run(ctx, *listen)
	wasStopped := ctx.Err() != nil
	stop()
	if err != nil && !wasStopped {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, listen string) error {
	dir, err := os.MkdirTemp("", "cluster-health-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	storeProgram, err := testbed.InstallStore(ctx, os.Stdout)
	if err != nil {
		return err
	}
	serviceProgram := filepath.Join(dir, "cluster-health-api")
	if err := testbed.Build(ctx, serviceProgram, "cluster-health-api"); err != nil {
		return err
	}

	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	store, err := testbed.StartStore(starting, storeProgram, filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer func() { _ = store.Stop(os.Kill) }() // its data is about to be deleted
	fmt.Print("Loading a synthetic sample fleet: every name and outage below is invented.\n\n")
	fleet := newFleet(time.Now())
	if err := store.Load(starting, fleet.advance(time.Now())...); err != nil {
		return err
	}

	groupsFile, noticesFile, err := writeFiles(dir, fleet)
	if err != nil {
		return err
	}
	token := rand.Text()
	tokenFile := filepath.Join(dir, "desk-token")
	err = os.WriteFile(tokenFile, []byte(token), 0o600)
	if err != nil {
		return err
	}
	kubeconfig, stopCluster, err := serveCluster(dir, fleet)
	defer stopCluster()
	if err != nil {
		return err
	}
	webhooksFile, stopWebhook, err := serveWebhook(dir)
	defer stopWebhook()
	if err != nil {
		return err
	}
	service, err := testbed.StartService(starting, serviceProgram, []string{
		"LISTEN=" + listen,
		"METRICS_URL=" + store.URL,
		"PAGE_ORIGIN=*",
		"REFRESH_SECS=60",
		"GROUPS_FILE=" + groupsFile,
		"STATUS_PAGE=true",
		"STATUS_REFRESH_SECS=15",
		"PAGE_TITLE=Fernwick Cloud status",
		"PAGE_LANGUAGE=" + os.Getenv("PAGE_LANGUAGE"),
		"DATABASE=" + filepath.Join(dir, "status.db"),
		fmt.Sprint("PAGE_DAYS=", pageDays),
		"NOTICES_FILE=" + noticesFile,
		"DESK_TOKEN_FILE=" + tokenFile,
		`PAGE_LINKS={"Support": "mailto:support@example.com"}`,
		"WEBHOOKS_FILE=" + webhooksFile,
		"ADMIN_LISTEN=127.0.0.1:0",
		"NODE_REPORT_METRIC=kubelet_running_pods",
		"NODE_POLL_SECS=15",
		"NODE_CLUSTERS=frankfurt",
		"KUBECONFIG=" + kubeconfig,
	})
	if err != nil {
		return fmt.Errorf("%w\nFor another port: make run LISTEN=127.0.0.1:8081", err)
	}
	defer func() { _ = service.Stop(syscall.SIGTERM) }()
	if _, err := service.Await(starting, `"result":"success"`); err != nil {
		return err
	}
	admin, err := service.Await(starting, `"msg":"admin listening","address":"([^"]+)"`)
	if err != nil {
		return err
	}

	show := exec.CommandContext(starting, serviceProgram, "show", service.URL+"/health")
	show.Stdout = os.Stdout
	show.Stderr = os.Stderr
	if err := show.Run(); err != nil {
		return fmt.Errorf("show: %w", err)
	}
	fmt.Printf(`
The status page: %[2]s/
The desk:        http://%[3]s/admin/
  with any user name, and this token: %[5]s
Notices to edit: %[4]s
The node view:   http://%[3]s/nodes
The snapshot:    %[2]s/health
VictoriaMetrics: %[1]s/vmui
Post on the desk, and what a webhook gets shows here. Nothing leaves this machine.
Ctrl-C stops both.
`, store.URL, service.URL, admin, noticesFile, token)

	scrapes := time.Tick(5 * time.Second)
	seen := 0
	for {
		select {
		case <-scrapes:
			seen = printNoticeFaults(service.Stdout(), seen)
			if err := store.Import(ctx, fleet.advance(time.Now())...); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		case <-store.Exited():
			return fmt.Errorf("VictoriaMetrics ended; it printed:\n%s", store.Output())
		case <-service.Exited():
			return fmt.Errorf("the service ended; it printed:\n%s", service.Output())
		}
	}
}
