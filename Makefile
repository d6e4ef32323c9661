# Crossplane needs this Go. The go command fetches it if it has to.
export GOTOOLCHAIN := go1.27.3

BIN     := .work/bin
BUILT   := etcd cortex crossplane prometheus alertmanager victoria-metrics vmalert
FETCHED := kube-apiserver kube-controller-manager kubectl helm
ARCHS   ?= amd64 arm64
PARALLEL ?= 16

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help demo test race soak soak-memory soak-servers up down build package push packaged-stack tools generate verify lint bench bench-rules bench-scale bench-files $(BIN)/stack $(BIN)/xpkg
.PHONY: ui screenshot uplot bench-fleet

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: tools build $(BIN)/stack ## Start the local stack, tell the two-cluster story, stop
	@$(BIN)/stack demo

ui: tools build $(BIN)/stack ## Show the web page on a sample shop with a month of history
	@$(BIN)/stack ui

screenshot: tools build ## Renew docs/ui.png; .work/screenshots gets every page in both themes and on a phone
	go test -count=1 -run 'TestTheShop/pictures' ./internal/e2e -screenshots=$(CURDIR)/.work/screenshots
	cp .work/screenshots/fleet-dark.png docs/ui.png

uplot: ## Copy the version of uPlot that internal/fleet/ui/package.json names into the web page
	mkdir -p .work/npm && cp internal/fleet/ui/package.json .work/npm
	npm install --prefix .work/npm --ignore-scripts --no-audit
	cd .work/npm/node_modules/uplot && cp LICENSE dist/uPlot.iife.min.js dist/uPlot.min.css '$(CURDIR)/internal/fleet/ui/static/uplot'

# The servers need the cores to themselves, and go test cannot see them change.
test: packaged-stack ## Run every test, real servers included
	go test $(RACE) -timeout=30m $$(go list ./... | grep -v /internal/e2e)
	go test $(RACE) -count=1 -p=1 -parallel=$(PARALLEL) -timeout=30m $$(go list ./internal/e2e/... | grep -v /soak$$)

# The detector slows the providers so much that more tests at once outlast the write window.
race: ## Run every test, and the programs that they start, under the race detector
	@GORACE=halt_on_error=1 $(MAKE) --no-print-directory test RACE=-race PARALLEL=5

SEED ?= 1
OPERATIONS ?= 10000
MEMORY_SEEDS ?= 20
MEMORY_OPERATIONS ?= 1000000

soak: soak-memory soak-servers ## Run the fault test at length, in memory and on real servers; see docs/faults.md

soak-memory:
	go test -count=1 -timeout=0 -v -run '^TestFaults$$' ./internal/soak \
		-seed=$(SEED) -seeds=$(MEMORY_SEEDS) -operations=$(MEMORY_OPERATIONS)

soak-servers: tools build
	go test -count=1 -timeout=0 -v ./internal/e2e/soak -seed=$(SEED) -operations=$(OPERATIONS)

up: packaged-stack ## Leave the local stack running, and write .work/env
	@$(BIN)/stack up

down: $(BIN)/stack ## Stop the local stack
	@$(BIN)/stack down

build: ## Build bin/provider and bin/kubectl-slo
	@echo "Building the provider and kubectl-slo"
	@go build $(RACE) -o bin/ ./cmd/...

package: $(BIN)/xpkg ## Write the provider's and the Configuration's packages to dist
	@rm -rf dist && mkdir -p dist
	@for arch in $(ARCHS); do \
		echo "Packaging the provider for $$arch (the first time takes a few minutes)" && \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -ldflags='-s -w' -o .work/linux-$$arch/ ./cmd/... && \
		$(BIN)/xpkg build package/provider dist/provider-slo-$$arch.xpkg --programs=.work/linux-$$arch --arch=$$arch || exit; \
	done
	@$(BIN)/xpkg build package/configuration dist/configuration-slo.xpkg

push: $(BIN)/xpkg ## Push the packages in dist: make push REGISTRY=... VERSION=...
	$(if $(and $(REGISTRY),$(VERSION)),,$(error Give both, as in: make push REGISTRY=registry.example.org/team VERSION=v1.0.0))
	@$(BIN)/xpkg push '$(REGISTRY)/provider-slo:$(VERSION)' dist/provider-slo-*.xpkg
	@$(BIN)/xpkg push '$(REGISTRY)/configuration-slo:$(VERSION)' dist/configuration-slo.xpkg

packaged-stack: ARCHS = $(shell go env GOARCH)
packaged-stack: tools build package $(BIN)/function-go-templating $(BIN)/stack

tools: $(addprefix $(BIN)/,$(FETCHED) $(BUILT)) .work/crossplane .work/prometheusrules.yaml ## Fetch and build the local stack's servers

generate: $(BIN)/controller-gen ## Regenerate the CRDs, deep copies, Compositions, dashboard and the manual's tables of fields
	rm -f package/provider/crds/*.yaml
	$(BIN)/controller-gen object crd:allowDangerousTypes=true paths=./apis/... output:crd:dir=package/provider/crds
	go run ./internal/dashboard/cmd > .work/generated && mv .work/generated examples/dashboard/slo.json
	go run ./internal/platform/cmd > .work/generated && mv .work/generated package/configuration/servicelevel.yaml
	go run ./internal/manual/cmd
	go mod tidy

GENERATED = cat apis/*/zz_* package/provider/crds/* package/configuration/* examples/dashboard/slo.json docs/*.md go.mod go.sum | cksum

verify: ## Fail if a generated file is stale
	@before=$$($(GENERATED)) && $(MAKE) --no-print-directory generate && [ "$$before" = "$$($(GENERATED))" ] || \
		{ echo "Generated files were stale. Commit the result of make generate." >&2; exit 1; }

lint: $(BIN)/golangci-lint $(BIN)/actionlint ## Run go vet, golangci-lint and actionlint
	go vet ./...
	$(BIN)/golangci-lint run ./...
	$(BIN)/actionlint .github/workflows/*.yaml examples/gate/github-actions.yaml

bench: bench-rules bench-scale bench-fleet bench-files ## Measure the rules' cost beside Sloth's, and the provider and the plugin at scale

bench-rules: $(BIN)/sloth
	go run ./internal/slo/bench -sloth $(BIN)/sloth
	go test -count=1 -timeout 1h -v -run 'TestBudgetIsTrue|TestUpgrade' ./internal/slo -month

bench-scale: tools build
	go run ./internal/testbed/cmd/scale

bench-fleet: tools build
	go run ./internal/testbed/cmd/fleet

bench-files:
	go test -run '^$$' -bench . -benchtime 1x ./cmd/kubectl-slo
	go test -run '^$$' -bench BenchmarkTest -benchtime 3x ./internal/cli

$(BIN)/stack:
	@go build -o $@ ./internal/testbed/cmd/stack

$(BIN)/xpkg:
	@go build -o $@ ./internal/xpkg/cmd

$(addprefix $(BIN)/,$(FETCHED) golangci-lint actionlint):
	@cluster/tools/fetch.sh $(@F)

# Each tool has a module of its own, since their dependencies clash. Without
# these tags, Cortex panics on any rule that has labels.
$(BIN)/cortex: TAGS := netgo slicelabels
# Without a version, Crossplane refuses every package that asks for one.
$(BIN)/crossplane: LDFLAGS := -X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=v2.4.3
# The local stack needs no service discovery, which is most of Prometheus's build.
$(BIN)/prometheus: TAGS := remove_all_sd
$(BIN)/alertmanager: | .work/alertmanager
$(BIN)/%: cluster/tools/%/go.mod
	@echo "Building $* (the first time takes a few minutes)"
	@go -C $(<D) build -tags '$(TAGS)' -ldflags '$(LDFLAGS)' -o '$(CURDIR)/$@' tool
	@touch $@

$(BIN)/victoria-metrics $(BIN)/vmalert: cluster/tools/victoriametrics/go.mod
	@echo "Building $(@F) (the first time takes a few minutes)"
	@CGO_ENABLED=0 go -C $(<D) build -o '$(CURDIR)/$@' github.com/VictoriaMetrics/VictoriaMetrics/app/$(@F)
	@touch $@

# Alertmanager embeds a web page that its module lacks, so it is built from a copy with an empty one.
.work/alertmanager:
	@go mod download github.com/prometheus/alertmanager && mkdir -p .work && rm -rf $@.new && \
		cp -R "$$(go list -m -f '{{.Dir}}' github.com/prometheus/alertmanager)" $@.new && chmod -R u+w $@.new && \
		mkdir -p $@.new/ui/app/dist && touch $@.new/ui/app/dist/index.html && mv $@.new $@

# prometheus-operator's CRD for rules, from its API types.
.work/prometheusrules.yaml: | $(BIN)/controller-gen
	@$(BIN)/controller-gen crd:allowDangerousTypes=true output:crd:dir=$@.d \
		paths=github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1
	@mv $@.d/monitoring.coreos.com_prometheusrules.yaml $@ && rm -r $@.d

# Crossplane's CRDs and webhook configuration, from its module.
.work/crossplane: $(BIN)/crossplane
	@rm -rf $@ && mkdir -p $@
	@dir=$$(go -C cluster/tools/crossplane list -m -f '{{.Dir}}' github.com/crossplane/crossplane/v2) && \
		cp -R "$$dir/cluster/crds" "$$dir/cluster/webhookconfigurations" $@ && chmod -R u+w $@
