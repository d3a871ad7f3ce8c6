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
    # The import rules, which docs/architecture.md explains.
    depguard:
      rules:
        pure:
          # Of our own packages these may import only each other, so that no I/O can come in through a helper.
          list-mode: lax
          files:
            - "**/internal/{format,history,ids,nodefmt,nodes,notices,query,safetext,series,sla,status,timeline}/**"
            - "**/internal/statuspage/atlassian/**"
            - "!$test"
          allow:
            - github.com/cluster-health/cluster-health/internal/format$
            - github.com/cluster-health/cluster-health/internal/health/snapshot$
            - github.com/cluster-health/cluster-health/internal/statuspage/ids$
            - github.com/cluster-health/cluster-health/internal/nodes/render$
            - github.com/cluster-health/cluster-health/internal/nodes$
            - github.com/cluster-health/cluster-health/internal/statuspage/notices$
            - github.com/cluster-health/cluster-health/internal/query$
            - github.com/cluster-health/cluster-health/internal/query/advice$
            - github.com/cluster-health/cluster-health/internal/query/syntax$
            - github.com/cluster-health/cluster-health/internal/safetext$
            - github.com/cluster-health/cluster-health/internal/promapi/series$
            - github.com/cluster-health/cluster-health/internal/statuspage/status$
            - github.com/cluster-health/cluster-health/internal/statuspage/timeline$
          deny:
            - {pkg: github.com/cluster-health/cluster-health/, desc: a pure package imports only other pure packages}
            - {pkg: net, desc: &no-io a pure package does no I/O}
            - {pkg: os, desc: *no-io}
            - {pkg: k8s.io/, desc: *no-io}
            - {pkg: github.com/prometheus/client_golang, desc: *no-io}
        health:
          files: ["**/internal/health/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/statuspage, desc: &apart products do not import each other; connect them in services}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/view, desc: *apart}
        statuspage:
          files: ["**/internal/statuspage/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/health, desc: *apart}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/view, desc: *apart}
        nodeview:
          files: ["**/internal/nodes/view/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/health, desc: *apart}
            - {pkg: github.com/cluster-health/cluster-health/internal/statuspage, desc: *apart}
        shared:
          files: ["**/internal/**", "!**/internal/{health,statuspage,nodeview}/**", "!**/services/internal/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/health, desc: &shared a shared package imports no product}
            - {pkg: github.com/cluster-health/cluster-health/internal/statuspage, desc: *shared}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/view, desc: *shared}
        internal:
          files: ["**/internal/**", "!**/services/internal/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/config, desc: only cmd and services import config; add a field to your Options}
            - {pkg: github.com/cluster-health/cluster-health/services, desc: imports go from services to internal}
        console:
          files: ["$all", "!**/internal/{nodeactions,nodepage}/**", "!**/{cmd,services}/node-console/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/actions, desc: &console only the node console may hold code that changes a cluster}
            - {pkg: github.com/cluster-health/cluster-health/internal/nodes/console, desc: *console}
            - {pkg: github.com/cluster-health/cluster-health/services/node-console, desc: *console}
            - {pkg: k8s.io/kubectl, desc: *console}
            - {pkg: k8s.io/client-go/kubernetes, desc: *console}
        terminal:
          files: ["**/internal/cli/show/**"]
          deny:
            - {pkg: github.com/cluster-health/cluster-health/internal/web, desc: &no-html the terminal output needs no HTML}
            - {pkg: html, desc: *no-html}
    errcheck:
      exclude-functions:
        # Closing what was only read, and clearing up, have no failure to act on.
        - (io.ReadCloser).Close
        - (*os.File).Close
        - os.RemoveAll
        # Used on buffers, whose Flush reports the error, and for progress text.
        - fmt.Fprintf
        - fmt.Fprintln

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
