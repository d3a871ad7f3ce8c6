# run and test install VictoriaMetrics into .tools on first use: see internal/testbed.

LISTEN = 127.0.0.1:8080

# Empty outside a git checkout, which leaves the version to the go command.
VERSION := $(shell [ -e .git ] && git describe --tags --always --dirty 2>/dev/null)
PROGRAMS = cluster-health-api node-console
SYSTEMS = linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
RELEASE = -trimpath -ldflags '-s -w -X github.com/cluster-health/cluster-health/internal/process/buildinfo.version=$(VERSION)'
UNIT = systemd/cluster-health.service systemd/settings.env
SUFFIX = $(if $(VERSION),_$(subst /,-,$(VERSION)))
# Or root, on unpacking, would hand the binary to whoever has the builder's user id.
TAR_OWNER = $(if $(findstring GNU,$(shell tar --version)),--owner=0 --group=0,--uid 0 --gid 0) --numeric-owner
SHA256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

LINT_VERSION := v2.12.2
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
NPM := internal/ui/node_modules/.package-lock.json docs/example/node_modules/.package-lock.json

# The race detector needs cgo, and so a C compiler.
RACE = $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $(firstword $(shell go env CC)) >/dev/null && echo -race)

# These tests only compute, on one goroutine. The race detector has nothing to find there, and makes them several times slower.
NO_RACE_TESTS = TestThePageIsBounded|TestSparseDays|TestAWrittenResponse
NO_RACE_PACKAGES = ./internal/statuspage ./internal/health/snapshot ./internal/web

.PHONY: help run build install dist test test-system lint bench soak

help:
	@echo 'make run          serve a synthetic fleet from a real VictoriaMetrics, on $(LISTEN)'
	@echo 'make build        build ./cluster-health-api and ./node-console'
	@echo 'make install      build them into GOBIN'
	@echo 'make dist         pack each for Linux and macOS, in dist/'
	@echo 'make test         run the unit and end-to-end tests'
	@echo 'make test-system  run the tests that need other programs, which .ci/install-tools installs'
	@echo 'make lint         run gofmt, go vet, golangci-lint and tsc'
	@echo 'make bench        run the benchmarks, which need the same programs and two hours'
	@echo 'make soak         look for leaks, under load and faults, for ten minutes'

# Not go run, which would not pass SIGTERM on to the demo.
run:
	@go build -o .tools/demo ./cmd/demo
	@exec .tools/demo -listen '$(LISTEN)'

build:
	CGO_ENABLED=0 go build -o . $(RELEASE) $(PROGRAMS:%=./cmd/%)

install:
	CGO_ENABLED=0 go install $(RELEASE) $(PROGRAMS:%=./cmd/%)

dist:
	rm -rf dist
	set -e; for program in $(PROGRAMS); do for system in $(SYSTEMS); do \
		CGO_ENABLED=0 GOOS=$${system%_*} GOARCH=$${system#*_} go build -o dist/$$program $(RELEASE) ./cmd/$$program; \
		case $$program in cluster-health-api) unit='$(UNIT)';; *) unit=;; esac; \
		COPYFILE_DISABLE=1 tar $(TAR_OWNER) -czf dist/$${program}$(SUFFIX)_$$system.tar.gz README.md $$unit -C dist $$program; \
		rm dist/$$program; \
	done; done
	cd dist && $(SHA256) *.tar.gz > checksums.txt

# -count=1, because the test cache does not see the sources of a binary that a test builds.
# Without GORACE, the race detector would make each package wait a second before it exits.
# -p 1, because each package of end-to-end tests keeps every core busy by itself.
# The timeout leaves room for the first run, which builds VictoriaMetrics and kubectl's libraries.
test:
	GORACE=atexit_sleep_ms=0 go test $(RACE) -count=1 -timeout 30m -skip '$(NO_RACE_TESTS)' ./cmd/... ./internal/... ./services/...
	go test -count=1 -run '$(NO_RACE_TESTS)' $(NO_RACE_PACKAGES)
	GORACE=atexit_sleep_ms=0 go test $(RACE) -count=1 -timeout 30m -p 1 ./e2e/...

# -parallel 2, because these tests run browsers and API servers, which keep the cores busy.
# The tests of what is kept have run on SQLite, and now run on PostgreSQL.
test-system:
	go test $(RACE) -count=1 -p 1 -parallel 2 -timeout 40m -tags system -run '^TestSystem' ./e2e/...
	TEST_POSTGRES=1 go test -count=1 -p 1 -timeout 20m -run '^TestKept' ./internal/statuspage ./internal/statuspage/database ./internal/statuspage/desk ./internal/statuspage/notify ./e2e/page

lint: $(LINT) $(NPM)
	@files=$$(gofmt -l .) && [ -z "$$files" ] || { echo "Run gofmt -w on: $$files"; exit 1; }
	go vet -tags system,testclock ./...
	go mod tidy -diff
	$(LINT) run ./...
	cd internal/ui && node_modules/.bin/tsc --checkJs

bench:
	go test -run '^$$' -bench . -benchmem -timeout 30m ./services/... ./internal/...
	go test -tags system -run '^$$' -bench 'CoreAlone|Serving|Crowd|Refreshing|RealStore|Minutes|AYearKept|Mail|InitAndCheck' -benchtime 1x -timeout 4h ./e2e/bench
	go test -tags system -run '^$$' -bench 'PageLoad|NodePoll|NodePage' -benchtime 9x ./e2e/bench

soak:
	go test -tags system -count=1 -run '^TestSoak$$' -v -timeout 20m ./e2e/bench

$(LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci
