VERSION   ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.0.0-g$$(git rev-parse --short HEAD 2>/dev/null))
IMAGE     ?= machinestate-webhook:$(VERSION)
ARCH      ?= amd64
FUZZTIME  ?= 1m
SEEDS     ?= 1-1000
LANES     ?= 6
# Only the command line names a cluster, not the environment.
CONTEXT   :=

export CGO_ENABLED ?= 0
# One cache per checkout: a shared one reports findings with another checkout's paths.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache
LDFLAGS := -s -w -X github.com/machinestate/machinestate/internal/kube.release=$(VERSION)
# Prefix for a command that runs in the end-to-end module and needs the API servers.
E2E = assets=$$(hack/tool.sh servers) && cd test/e2e && KUBEBUILDER_ASSETS=$$assets
# The linter, the tests and their API servers spend much less time on garbage this way. Benchmarks keep Go's default.
lint test test-race test-compat test-e2e test-gardenlet sweep: export GOGC ?= 400
lint: export GOMEMLIMIT ?= 6GiB

.DEFAULT_GOAL := help
.PHONY: help build install test test-all test-race test-compat test-e2e test-gardenlet test-pods lint generate baseline examples demo sweep bench fuzz dist image

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' Makefile

build: ## Build both programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

install: ## Install the plugin and its completion into GOBIN
	go install -ldflags '$(LDFLAGS)' ./cmd/kubectl-machinestate
	dir=$$(go env GOBIN) && install -m 0755 deploy/krew/kubectl_complete-machinestate "$${dir:-$$(go env GOPATH | cut -d: -f1)/bin}/"

# make lint runs go vet. In a test it would analyse every dependency a second time.
test: ## Run the unit, command line and docs tests; needs only Go
	go test -vet=off ./internal/... ./pkg/...

test-all: test-race test-compat test-e2e ## Run the three targets below

test-race: ## Run the tests of make test with the race detector; needs a C compiler
	@# The Kubernetes libraries compile much faster without inlining and debug information.
	CGO_ENABLED=1 go test -race -vet=off -gcflags='k8s.io/...=-l -dwarf=false' ./internal/... ./pkg/...

test-compat: ## Check that nothing of the last release is removed
	go test -vet=off ./test/compat

test-e2e: ## Run the tests against real API servers; RUN=regexp picks some
	$(E2E) go test -vet=off -count=1 -timeout 30m -p 1 -parallel 10 -run '$(RUN)' $$(go list ./... | grep -v -e /realgardenlet -e /pods)

test-gardenlet: ## Run migrations with the real gardenlet; needs Linux and micromamba; RUN=regexp picks some, LOGS=DIR keeps their logs
	$(if $(LOGS),mkdir -p '$(LOGS)')
	$(E2E) go test -vet=off -count=1 -timeout 2h -parallel 4 -run '$(RUN)' ./realgardenlet $(if $(LOGS),-v -artifacts -outputdir '$(abspath $(LOGS))')

test-pods: ## Run the chart in a throwaway cluster; CONTEXT names it, LOAD loads an image archive into it, BENCH=1 measures
	$(if $(and $(CONTEXT),$(LOAD)),,$(error pass CONTEXT and LOAD, such as CONTEXT=kind-kind LOAD='kind load image-archive'))
	helm=$$(hack/tool.sh helm) && cd test/e2e && go test -vet=off -count=1 -timeout 1h -v ./pods $(if $(BENCH),-run '^$$' -bench . -benchtime 1x) \
		-context '$(CONTEXT)' -load '$(LOAD)' -helm "$$helm"

lint: ## Run go vet and golangci-lint, and check that generated files are current
	go vet ./...
	@# In test/e2e, golangci-lint runs the vet checks. go vet would analyse all of Gardener once more.
	lint=$$(hack/tool.sh golangci-lint) && "$$lint" run && cd test/e2e && "$$lint" run && cd dependency-watchdog && "$$lint" run
	helm=$$(hack/tool.sh helm) && "$$helm" lint --quiet deploy/chart && go run ./hack/generate -helm "$$helm" -check

generate: ## Write the generated docs, manifests and Gardener registration
	helm=$$(hack/tool.sh helm) && go run ./hack/generate -helm "$$helm"

baseline: ## Record what the commit or tag RELEASE offers, for test/compat to compare with
	commit=$$(git rev-parse --short --verify '$(or $(RELEASE),$(error pass RELEASE=TAG))^{commit}') && \
		tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && git archive $$commit | tar -x -C "$$tree" && \
		go test -vet=off ./test/compat -count=1 -tree "$$tree" -record $$commit

examples: ## Regenerate the dumps in examples/ on real API servers
	$(E2E) go run ./cmd/demo -examples ../../examples

demo: ## Show a loss and its prevention on a local garden and two seeds; STAY=1 gives you healthy shoots to try instead
	@hack/compile.sh 'the plugin and the webhook' . ./cmd/...
	@hack/compile.sh 'Gardener and machine-controller-manager' test/e2e ./cmd/demo ./cmd/mcm
	@echo 'Linking the demo...'
	@$(E2E) go run ./cmd/demo $(if $(STAY),-stay)

sweep: ## Migrate shoots under schedules of faults; SEEDS=7,20-30 picks some, LOGS=DIR keeps their steps
	$(E2E) go test -vet=off -count=1 -timeout 8h -v ./sweep -run '$(or $(RUN),TestSweep)' -seeds '$(SEEDS)' -lanes $(LANES) -logs '$(abspath $(LOGS))'

bench: ## Run the benchmarks; needs Linux and jq, and fetches yq; RUN=regexp picks some
	$(E2E) go test -vet=off -timeout 60m -run '^$$' -bench '$(or $(RUN),.)' -benchtime 1x .

fuzz: ## Fuzz each of the project's parsers for FUZZTIME
	for package in pkg/inspect internal/cli internal/encoding/yamljson internal/encoding/jsonscan internal/text/words internal/webhook; do \
		go test -run '^$$' -fuzz . -fuzztime $(FUZZTIME) -fuzzminimizetime 100x ./$$package || exit; \
	done
	@# Instrument only this project: go test -fuzz would recompile all of Gardener with coverage.
	cd test/e2e && go test -c -gcflags='github.com/machinestate/...=-d=libfuzzer' -o ../../bin/decoder.test ./decoder
	cd test/e2e/decoder && ../../../bin/decoder.test -test.run '^$$' -test.fuzz FuzzAgreesWithGardener -test.fuzztime $(FUZZTIME) \
		-test.fuzzminimizetime 100x -test.fuzzcachedir ../../../bin/corpus

dist: ## Write archives, checksums, the chart and a krew manifest into dist/; BASE_URL is where you will host them, PLATFORMS='OS/ARCH ...' picks some
	VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' PLATFORMS='$(PLATFORMS)' BASE_URL='$(BASE_URL)' hack/dist.sh

image: ## Write the webhook's image into dist/, named IMAGE, without a Docker daemon
	GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags '$(LDFLAGS)' -o bin/linux-$(ARCH)/ ./cmd/webhook
	go run ./hack/image -name '$(IMAGE)' -arch $(ARCH) -program bin/linux-$(ARCH)/webhook -out dist/machinestate-webhook_$(VERSION)_linux_$(ARCH).image.tar
