version: "2"
run:
  timeout: 45m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - errorlint
  - gocritic
  - gosec
  - misspell
  - nilerr
  - noctx
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usetesting
  settings:
    depguard:
      rules:
        # Data flows one way, and pkg/ touches no cluster and no terminal.
        library:
          files: ["**/pkg/**", "!$test"]
          deny:
          - pkg: k8s.io/client-go
          - pkg: k8s.io/cli-runtime
          - pkg: sigs.k8s.io/controller-runtime
          - pkg: net/http
          - pkg: os
          - pkg: github.com/machinestate/machinestate/internal/kube
          - pkg: github.com/machinestate/machinestate/internal/load
          - pkg: github.com/machinestate/machinestate/internal/render
        operations:
          files: ["**/internal/operations/**", "**/internal/repair/**", "**/internal/verify/**", "**/internal/migrate/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/render
          - pkg: github.com/spf13
          - pkg: os
        planners:
          files: ["**/internal/repair/**", "**/internal/verify/**", "**/internal/migrate/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/kube
        loading:
          files: ["**/internal/load/**", "**/internal/dump/**", "**/pkg/inspect/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/pkg/validate
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
    # Tests and build tools run programs and read files of their own making.
    - path: (_test\.go$|(^|/)(hack|test)/)
      linters: [gosec]
      text: G(101|115|122|204|301|304|306|402|404|702|703|704|705|706)
formatters:
  enable: [gofmt]
