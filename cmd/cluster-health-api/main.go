// Command cluster-health-api serves daily availability from a metrics store at GET /health.
package main

import (
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"

	"k8s.io/klog/v2"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/process/buildinfo"
	"github.com/cluster-health/cluster-health/internal/query/lint"
)

const (
	exitOK       = 0
	exitFailure  = 1
	exitBadInput = 2
)

const errorPrefix = "cluster-health-api: "

const usage = `Serves daily availability from a metrics store at GET /health.

Usage:
  cluster-health-api                    serve, with the settings below; SIGHUP reads the groups, the webhooks and the page's files again
  cluster-health-api init               print a groups file for the known metrics that the store has
  cluster-health-api check              run one refresh, and report on each group
  cluster-health-api check --offline    check the settings and queries, without the store
  cluster-health-api report [--month 2026-11 | --quarter 2026-Q4 | --year 2026 | --from 2026-11-15 --to 2026-12-14]
                            [--timezone Asia/Tokyo] [--group HEADER]... [--row NAME]... [--target 99.9%%] [--csv | --json | --html]
                                        print each row's availability and error budget; by default for last month
  cluster-health-api notice open --title TITLE [--text TEXT] [--impact minor] [--affects ROW]...
  cluster-health-api notice update ID --status STATUS [--text TEXT]
  cluster-health-api notice resolve ID [--text TEXT]
  cluster-health-api notice list        post on the desk of a running service, or list its notices; notice alone has more flags
  cluster-health-api import statuspage FILE...
                                        print a notices file with the incidents in Statuspage's JSON
  cluster-health-api subscribers import FILE...
                                        add the addresses in Statuspage's JSON or a CSV to DATABASE, as confirmed; - is a pipe
  cluster-health-api subscribers export print them all as CSV
  cluster-health-api forget [--group HEADER] [--row NAME] [--from 2026-11-01] [--to 2026-11-30] [--yes]
                                        say what DATABASE has of these, and with --yes remove it
  cluster-health-api backup FILE        copy a SQLite DATABASE to a new file, or with - to a pipe, while the service runs
  cluster-health-api nodes [--json]     poll the node view once, and print it
  cluster-health-api show [--json] URL  fetch a /health and draw it, or print it as JSON
  cluster-health-api version            print the version
  cluster-health-api --help             print this text

Settings, from the environment:
%s
bash drops GROUPS=... and export GROUPS=...; type env GROUPS='...' cluster-health-api.
init needs only METRICS_URL. check needs that and the groups, and fails if /health would answer 503.
report needs what check needs, and reads NOTICES_FILE, whose maintenance does not count as downtime, and DATABASE.
forget, backup and subscribers need only DATABASE.
notice needs only ADMIN_URL, the address of the admin port, and DESK_TOKEN_FILE. Both imports read the groups, if they are set.
show draws in colour on a terminal, unless NO_COLOR is set.
Exit codes: 0 success, 1 failure, 2 bad settings or arguments.
nodes exits as a monitoring plugin does: 0 fine, 1 warning, 2 critical, 3 misconfigured or unreachable.
`

func main() {
	// Silence the standard logger. net/http writes stray bytes from the store to it, and they may repeat a secret.
	stdlog.SetOutput(io.Discard)
	// Silence client-go's logger too, which writes to stderr. Its errors are returned to us anyway.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	switch {
	case len(args) == 0:
		return serve()
	case args[0] == "help", slices.ContainsFunc(args, isHelpFlag):
		fmt.Printf(usage, config.Help())
		return exitOK
	case args[0] == "init":
		return initGroups(args[1:])
	case args[0] == "check":
		return check(args[1:])
	case args[0] == "report":
		return report(args[1:])
	case args[0] == "notice":
		return notice(args[1:])
	case args[0] == "import":
		return importNotices(args[1:])
	case args[0] == "subscribers":
		return moveSubscribers(args[1:])
	case args[0] == "forget":
		return forget(args[1:])
	case args[0] == "backup":
		return backup(args[1:])
	case args[0] == "nodes":
		return showNodes(args[1:])
	case args[0] == "show":
		return showHealth(args[1:])
	case len(args) == 1 && (args[0] == "version" || args[0] == "--version"):
		fmt.Println("cluster-health-api", buildinfo.Version(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
		return exitOK
	default:
		// Do not repeat the arguments, since one may be a setting with a password.
		return fail(exitBadInput, errors.New("unknown arguments; the commands are init, check, report, notice, import, subscribers, forget, backup, nodes, show and version, and settings come from the environment: see --help"))
	}
}

func isHelpFlag(arg string) bool {
	return arg == "-h" || arg == "-help" || arg == "--help"
}

// finish returns the exit code of a command whose input was good.
func finish(err error) int {
	if err != nil {
		return fail(exitFailure, err)
	}
	return exitOK
}

// fail prints an error, and returns code.
func fail(code int, err error) int {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if strings.HasPrefix(line, lint.TryPrefix) {
			fmt.Fprintln(os.Stderr, " ", line)
		} else {
			fmt.Fprintln(os.Stderr, errorPrefix+line)
		}
	}
	return code
}
