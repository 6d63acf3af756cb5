# Release archives and the compatibility contract. docs/releasing.md describes the targets.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RELEASE := dist/release

.PHONY: dist test-install test-upgrade bin/goapi test-api contract promise fixture

dist: ## Write the CLI's archives, the Lambda zips and SHA256SUMS to dist/release
	go run ./release -out $(RELEASE) -version '$(VERSION)' -ldflags '$(LDFLAGS)' -platforms '$(PLATFORMS)' -functions '$(FUNCTIONS)'

test-install: dist ## Run the host's archive, and a build from a clone, as an ordinary user
	release/test-install.sh $(RELEASE) '$(VERSION)'

bin/goapi:
	go -C test/compat/goapi build -o $(abspath $@)

test-api: bin/goapi ## Compare the exported Go API with the last release's, with apidiff
	go -C test/compat/goapi test -vet=off
	bin/goapi

promise: bin/goapi ## At a release, record its Go API, commands, flags and configuration in contract/released
	bin/goapi -record
	TABLEMOUNT_PROMISE=1 go test -count=1 ./cmd/tablemount ./test/compat/released

contract: ## Refresh contract/ from the code; a breaking change needs BREAKING=1
	go run ./test/compat/refresh $(if $(filter 1,$(BREAKING)),-breaking)

fixture: up ## Record a database of the newest schema for the upgrade test
	go test -count=1 -tags fixture -run '^TestRecordAFixture$$' ./test/compat

# The last release. The checkout needs its history.
RELEASED ?= 7465f65
test-upgrade: build ## Store every kind of table with the last release, upgrade, and follow them with its CLI
	source=$$(mktemp -d); trap 'rm -r "$$source"' EXIT; git archive '$(RELEASED)' | tar -x -C "$$source"; \
		go -C "$$source" build -o $(abspath bin/released) ./cmd/tablemount
	RELEASED_BINARY=$(abspath bin/released) CURRENT_BINARY=$(abspath bin/tablemount) $(GO_TEST) -timeout 20m -tags upgrade ./test/upgrade
