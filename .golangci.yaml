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
  - forbidigo
  - gocritic
  - gosec
  - lll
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
        # pkg/, the helpers and the planner touch no cluster, file or terminal. Of internal/ they import only text and JSON.
        pure:
          list-mode: lax
          files: ["${config-path}/pkg/**", "${config-path}/internal/text/**", "${config-path}/internal/encoding/**", "${config-path}/internal/repair/planner/**", "!$test"]
          allow:
          - github.com/machinestate/machinestate/internal/text
          - github.com/machinestate/machinestate/internal/encoding
          deny:
          - pkg: k8s.io/client-go
          - pkg: k8s.io/cli-runtime
          - pkg: sigs.k8s.io/controller-runtime
          - pkg: github.com/spf13
          - pkg: flag
          - pkg: io/ioutil
          - pkg: net$
          - pkg: net/http
          - pkg: os
          - pkg: github.com/machinestate/machinestate/internal
        # The model and the loaders know no rule.
        model:
          files: ["${config-path}/pkg/inspect/**", "${config-path}/internal/text/**", "${config-path}/internal/encoding/**", "${config-path}/internal/kube/**", "${config-path}/internal/source/**", "${config-path}/internal/store/**", "${config-path}/internal/probe/**", "!$test"]
          deny:
          - pkg: github.com/spf13
          - pkg: github.com/machinestate/machinestate/pkg/validate
          - pkg: github.com/machinestate/machinestate/internal/cli
          - pkg: github.com/machinestate/machinestate/internal/verify
          - pkg: github.com/machinestate/machinestate/internal/repair
          - pkg: github.com/machinestate/machinestate/internal/migrate
          - pkg: github.com/machinestate/machinestate/internal/status
          - pkg: github.com/machinestate/machinestate/internal/webhook
        # Requests know nothing of what is loaded or stored.
        kube:
          files: ["${config-path}/internal/kube/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/source
          - pkg: github.com/machinestate/machinestate/internal/store
        # The engines know no flags and print nothing.
        engines:
          files: ["${config-path}/internal/verify/**", "${config-path}/internal/repair/**", "${config-path}/internal/migrate/**", "${config-path}/internal/status/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/cli
          - pkg: github.com/machinestate/machinestate/internal/webhook
          - pkg: github.com/machinestate/machinestate/internal/migrate
          - pkg: github.com/spf13
          - pkg: github.com/fatih/color
        # migrate builds on these two, which do not know each other.
        verify:
          files: ["${config-path}/internal/verify/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/repair
        repair:
          files: ["${config-path}/internal/repair/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/verify
        # The two programs share only what is below both.
        plugin:
          files: ["${config-path}/internal/cli/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/webhook
        webhook:
          files: ["${config-path}/internal/webhook/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/internal/cli
          - pkg: github.com/machinestate/machinestate/internal/verify
          - pkg: github.com/machinestate/machinestate/internal/repair
          - pkg: github.com/machinestate/machinestate/internal/migrate
          - pkg: github.com/machinestate/machinestate/internal/status
        # Test helpers stay out of the programs.
        product:
          files: ["${config-path}/cmd/**", "${config-path}/internal/**", "${config-path}/pkg/**", "!$test"]
          deny:
          - pkg: github.com/machinestate/machinestate/test
    forbidigo:
      analyze-types: true
      forbid:
      - pattern: ^inspect\.Stage[A-Z]
        msg: ask a property of the stage, so that a new one needs only its row in pkg/inspect/stage.go
      - pattern: \.LastOperationType(Migrate|Restore|LiveMigrate)$
        msg: pkg/inspect names what these mean
      - pattern: ^fmt\.Print
        msg: print through internal/cli/output, which escapes
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
    # Tests and build tools run programs and read files of their own making.
    - path: (_test\.go$|(^|/)(hack|test)/)
      linters: [gosec]
      text: G(101|115|122|204|301|304|306|402|404|702|703|704|705|706)
    - path: (_test\.go$|(^|/)(hack|test|pkg/inspect)/)
      linters: [forbidigo]
    - text: use of `inspect\.Stage(Of|InSeed)`
      linters: [forbidigo]
    # Tables of cases read best with a line for each.
    - path: (_test\.go$|(^|/)(hack|test)/)
      linters: [lll]
formatters:
  enable: [gofmt]
