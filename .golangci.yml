version: "2"
run:
  timeout: 30m
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/provider-slo/provider-slo]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # controller-gen reads each marker from one line.
      - {linters: [lll], source: '^\s*// \+kubebuilder:'}
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    lll:
      line-length: 120
      tab-width: 4
    depguard:
      rules:
        everywhere:
          deny:
            - {pkg: github.com/stretchr/testify, desc: use testing and go-cmp}
            - {pkg: github.com/grafana/grafana/, desc: Grafana is AGPL}
            - {pkg: github.com/grafana/mimir, desc: Mimir is AGPL}
        apis:
          files: ["**/apis/**"]
          deny:
            - {pkg: github.com/provider-slo/provider-slo/internal, desc: the kinds import nothing of ours}
        pure:
          files: ["**/internal/ownership/**", "**/internal/rules/**", "**/internal/slo/*.go", "**/internal/routing/**", "!$test"]
          deny:
            - {pkg: k8s.io, desc: pure packages know nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: pure packages know nothing of Kubernetes}
            - {pkg: github.com/provider-slo/provider-slo/apis, desc: pure packages know nothing of Kubernetes}
            - {pkg: net/http, desc: pure packages do no I/O}
            - {pkg: os, desc: pure packages do no I/O}
            - {pkg: github.com/provider-slo/provider-slo/internal/backend, desc: pure packages do no I/O}
        decisions:
          files: ["**/internal/observed/**", "**/internal/decide/**", "**/internal/kinds/**", "**/internal/tenancy/**", "!$test"]
          deny:
            - {pkg: net/http, desc: a decision does no I/O}
            - {pkg: os, desc: a decision does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a decision does no I/O}
        backend:
          files: ["**/internal/backend/**", "**/internal/store/**", "**/internal/lock/**", "!$test"]
          deny:
            - {pkg: github.com/provider-slo/provider-slo/apis, desc: backends and stores know nothing of the kinds}
            - {pkg: github.com/provider-slo/provider-slo/internal/desired, desc: backends and stores know nothing of the kinds}
        # Each of these rules names one package, and the packages that come before it.
        before-ownership:
          files: ["**/internal/{problem,metrics}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/ownership, desc: &order "imports run one way; see docs/architecture.md"}]
        before-rules:
          files: ["**/internal/{problem,metrics,ownership}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/rules, desc: *order}]
        before-routing:
          files: ["**/internal/{problem,metrics,ownership,rules}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/routing, desc: *order}]
        before-slo:
          files: ["**/internal/{problem,metrics,ownership,rules,routing}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/slo, desc: *order}]
        before-backend:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/backend, desc: *order}]
        before-observed:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/observed, desc: *order}]
        before-desired:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/desired, desc: *order}]
        before-tenancy:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/tenancy, desc: *order}]
        before-kinds:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/kinds, desc: *order}]
        before-decide:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/decide, desc: *order}]
        before-lock:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/lock, desc: *order}]
        before-store:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/store, desc: *order}]
        before-converge:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/converge, desc: *order}]
        before-connect:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/connect, desc: *order}]
        before-manifest:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/manifest, desc: *order}]
        before-convert:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect,manifest}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/convert, desc: *order}]
        before-fleet:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect,manifest,convert}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/fleet, desc: *order}]
        before-alerttest:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect,manifest,convert,fleet}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/alerttest, desc: *order}]
        before-release:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect,manifest,convert,fleet,alerttest}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/release, desc: *order}]
        before-controller:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect,manifest,convert,fleet,alerttest,release}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/controller, desc: *order}]
        before-cli:
          files: ["**/internal/{problem,metrics,ownership,rules,routing,slo,backend,observed,desired,tenancy,kinds,decide,lock,store,converge,connect,manifest,convert,fleet,alerttest,release,controller}/**", "!$test"]
          deny: [{pkg: github.com/provider-slo/provider-slo/internal/cli, desc: *order}]
