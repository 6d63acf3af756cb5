SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X github.com/tablemount/tablemount/shared/version.stamped=$(VERSION)
# The suites share one Trino, so running their packages side by side would only slow each down.
# `make lint` has go vet's checks.
GO_TEST := go test -count=1 -vet=off -p 1 -parallel 4
# A package needs the stack if its tests import test/harness. Each package is in exactly one of these lists.
packages_that = $$(go list -e -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.TestImports}}{{.XTestImports}}{{end}}' ./... | grep $(1) '\[.*/test/harness[] ]' | cut -d ' ' -f 1)
STACK_PACKAGES = $(call packages_that,)
UNIT_PACKAGES = $(call packages_that,-v)

.PHONY: help build up down demo test test-unit test-stack lint bench bench-scale test-race test-property test-faults fuzz

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

BUILD = go build -ldflags '$(LDFLAGS)' -o bin/tablemount ./cmd/tablemount

build: ## Build bin/tablemount
	$(BUILD)

up: ## Build, and install and start the local stack
	@echo "Preparing the local stack. The first time, this downloads and compiles for some minutes."
	@go run ./localstack/prepare $(BUILD)
	@bin/tablemount local up

down: build ## Stop the local stack; its data stays
	bin/tablemount local down

demo: up ## Register a file, join it to the warehouse and watch it follow
	@go run ./test/demo

test: test-unit test-stack ## Run the unit and end-to-end tests

# In an empty home no stack is found, so a test that needs one fails here even while one is up.
test-unit: ## Run the tests that need no stack; RACE=1 adds the race detector, which needs a C compiler
	packages=$(UNIT_PACKAGES); home=$$(mktemp -d); trap 'rm -r "$$home"' EXIT; \
		TABLEMOUNT_HOME=$$home $(if $(RACE),CGO_ENABLED=1) go test -count=1 -vet=off $(if $(RACE),-race) $$packages

test-stack: up ## Run the tests that need the local stack
	go run ./test/portal/ensure -install
	packages=$(STACK_PACKAGES); $(GO_TEST) -timeout 30m $$packages
	@go run ./test/portal/ensure # a skip is said again, where it is seen

lint: ## Run go vet and golangci-lint
	lint="$$(go run ./test/tool golangci-lint)"; \
		for module in . test/compat/goapi; do (cd $$module; go vet ./...; "$$lint" run ./...); done

bench: up ## Measure speed and memory; SUITES picks some
	go run ./test/bench $(SUITES)

SCALE ?= .
bench-scale: up ## Measure at the usual size and at ten times it; SCALE picks some
	go test -run '^$$' -bench '$(SCALE)' -benchtime 1x -timeout 0 ./test/scale

test-race: up ## Run the tests under the race detector, which needs a C compiler
	CGO_ENABLED=1 $(GO_TEST) -race -timeout 60m ./...

test-property: up ## Send 5,000 generated files of each text format through Trino
	TABLEMOUNT_PROPERTY_FILES=$${TABLEMOUNT_PROPERTY_FILES:-5000} $(GO_TEST) -timeout 0 -v -run 'Property' ./test/exact

test-faults: up ## Run 500 seeded fault schedules, and readers through 200 follows
	TABLEMOUNT_SCHEDULES=$${TABLEMOUNT_SCHEDULES:-500} TABLEMOUNT_FOLLOWS=200 TABLEMOUNT_FOLDER_SEEDS=10 $(GO_TEST) -timeout 0 -v ./test/faults

FUZZTIME ?= 10m
fuzz: ## Fuzz each parser for FUZZTIME
	@for package in $$(go list ./shared/inspect/...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz' || true); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$package; \
		done; \
	done

include infra/infra.mk
include test/test.mk
include release/release.mk
