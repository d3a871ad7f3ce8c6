# run and test install VictoriaMetrics into .tools on first use: see internal/testbed.

LISTEN = 127.0.0.1:8080

LINT_VERSION := v2.12.2
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

# The race detector needs cgo, and so a C compiler.
RACE = $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $(firstword $(shell go env CC)) >/dev/null && echo -race)

.PHONY: help run test lint bench

help:
	@echo 'make run    serve a synthetic fleet from a real VictoriaMetrics, on $(LISTEN)'
	@echo 'make test   run the unit and end-to-end tests'
	@echo 'make lint   run gofmt, go vet and golangci-lint'
	@echo 'make bench  run the benchmarks'

# Not go run, which would not pass SIGTERM on to the demo.
run:
	@go build -o .tools/demo ./cmd/demo
	@exec .tools/demo -listen '$(LISTEN)'

# -count=1, because the test cache does not see the sources of a binary that a test builds.
test:
	go test $(RACE) -count=1 ./...

lint: $(LINT)
	@files=$$(gofmt -l .) && [ -z "$$files" ] || { echo "Run gofmt -w on: $$files"; exit 1; }
	go vet ./...
	go mod tidy -diff
	$(LINT) run ./...

bench:
	go test -run '^$$' -bench . -benchmem ./services/...

$(LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
