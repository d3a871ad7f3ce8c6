version: "2"

run:
  tests: true
  build-tags: [system]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoglobals
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # The import rules, which docs/development.md explains.
    depguard:
      rules:
        pure:
          # Of our own packages these may import only each other, so that no I/O can come in through a helper.
          list-mode: lax
          files:
            - "**/internal/{format,locale,safetext,health/snapshot,promapi/series,nodes/render,query/lint,query/meaning,query/syntax}/*.go"
            - "**/internal/{nodes,query}/*.go"
            - "**/internal/statuspage/{atlassian,events,feed,ids,notices,sla,status,timeline}/*.go"
            - "!$test"
          allow:
            - github.com/cluster-health/cluster-health/internal/format$
            - github.com/cluster-health/cluster-health/internal/health/snapshot$
            - github.com/cluster-health/cluster-health/internal/locale$
            - github.com/cluster-health/cluster-health/internal/nodes$
            - github.com/cluster-health/cluster-health/internal/promapi/series$
            - github.com/cluster-health/cluster-health/internal/query$
            - github.com/cluster-health/cluster-health/internal/query/meaning$
            - github.com/cluster-health/cluster-health/internal/query/syntax$
            - github.com/cluster-health/cluster-health/internal/safetext$
            - github.com/cluster-health/cluster-health/internal/statuspage/events$
            - github.com/cluster-health/cluster-health/internal/statuspage/ids$
            - github.com/cluster-health/cluster-health/internal/statuspage/notices$
            - github.com/cluster-health/cluster-health/internal/statuspage/status$
            - github.com/cluster-health/cluster-health/internal/statuspage/timeline$
          deny:
            - {pkg: github.com/cluster-health/cluster-health/, desc: a pure package imports only other pure packages}
            - {pkg: net, desc: &no-io a pure package does no I/O}
            - {pkg: os, desc: *no-io}
            - {pkg: k8s.io/, desc: *no-io}
            - {pkg: github.com/prometheus/client_golang, desc: *no-io}
        # The core's own rule is a test, since it covers indirect imports too.
        statuspage:
          files: ["**/internal/statuspage/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/health$, desc: &apart products do not import each other; connect them in services}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes, desc: *apart}
        nodes:
          files: ["**/internal/nodes/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/health, desc: *apart}
            - {pkg: github.com/cluster-health/cluster-health/internal/statuspage, desc: *apart}
        shared:
          files: ["**/internal/**", "!**/internal/{health,statuspage,nodes,config,cli}/**", "!**/services/internal/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/health$, desc: &shared a shared package imports no product}
            - {pkg: github.com/cluster-health/cluster-health/internal/statuspage, desc: *shared}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes, desc: *shared}
        internal:
          files: ["**/internal/**", "!**/internal/cli/*.go", "!**/services/internal/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/config, desc: "only cmd, services and cli import config; add a field to your Options"}
            - {pkg: github.com/cluster-health/cluster-health/services, desc: imports go from services to internal}
        console:
          files: ["$all", "!**/internal/nodes/{actions,console}/**", "!**/{cmd,services}/node-console/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/actions, desc: &console only the node console may hold code that changes a cluster}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/console, desc: *console}
            - {pkg: github.com/cluster-health/cluster-health/services/node-console, desc: *console}
            - {pkg: k8s.io/kubectl, desc: *console}
            - {pkg: k8s.io/client-go/kubernetes, desc: *console}
        terminal:
          files: ["**/internal/cli/show/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/ui, desc: &no-html the terminal output needs no HTML}
            - {pkg: html, desc: *no-html}
    misspell:
      ignore-rules: [componentes] # Spanish
    errcheck:
      exclude-functions:
        # Closing what was only read, and clearing up, have no failure to act on.
        - (io.ReadCloser).Close
        - (*os.File).Close
        - os.RemoveAll
        # Used on buffers, whose Flush reports the error, and for progress text.
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # The harness exports its helpers only to the tests below it, and comments those whose name is not enough.
      - {path: "(^|/)e2e/", linters: [revive], text: "^exported: exported .* should have comment"}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
