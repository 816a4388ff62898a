# make dist runs this as a snapshot, which needs no tag and no remote and publishes nothing.
version: 2
project_name: kubectl-machinestate
dist: bin/goreleaser

release:
  disable: true

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
- main: ./cmd/kubectl-machinestate
  # make dist replaces this line if PLATFORMS is set.
  targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags: ['{{ .Env.LDFLAGS }}']
  mod_timestamp: "315532800" # 1980-01-01, as for the other files

archives:
- name_template: '{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}'
  formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  # With a fixed owner and time, the same source gives the same archive.
  builds_info: &executable {mode: 0755, owner: root, group: root, mtime: "1980-01-01T00:00:00Z"}
  files:
  - src: deploy/krew/kubectl_complete-machinestate
    strip_parent: true
    info: *executable
  - src: LICENSE
    info: {<<: *executable, mode: 0644}

# make dist writes the checksums, since they cover the chart and the krew manifest too.
checksum:
  disable: true

krews:
- name: machinestate
  url_template: '{{ .Env.BASE_URL }}/{{ .ArtifactName }}'
  short_description: Guard the machines of a Gardener migration
  description: |
    Shows, compares, exports, checks and repairs the machine state that Gardener
    carries from seed to seed when it moves a shoot's control plane.
  caveats: |
    For tab completion, put this file on your PATH:
      ${KREW_ROOT:-$HOME/.krew}/store/machinestate/v{{ .Version }}/kubectl_complete-machinestate
  # Nothing is uploaded, but goreleaser writes no manifest without a repository.
  repository: {name: krew-index}
  skip_upload: true
