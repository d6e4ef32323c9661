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
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: cmd -> controller, cli -> backend -> pure packages -> apis.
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
        backend:
          files: ["**/internal/backend/**", "!$test"]
          deny:
            - {pkg: github.com/provider-slo/provider-slo/apis, desc: backends speak domain types}
            - {pkg: github.com/provider-slo/provider-slo/internal/desired, desc: backends speak domain types}
        below-the-controllers:
          files: ["**/internal/**", "!**/internal/controller/**", "!**/internal/testbed/**", "!$test"]
          deny:
            - {pkg: github.com/provider-slo/provider-slo/internal/controller, desc: move what both need to a package of its own}
        below-the-cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/provider-slo/provider-slo/internal/cli, desc: move what both need to a package of its own}
