version: 2
project_name: dumpscan

builds:
  - main: ./cmd/dumpscan
    env: [CGO_ENABLED=0]
    goos: [windows, linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README*, LICENSE*, docs/*]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Version }}-dev.{{ .ShortCommit }}"

# The archives stay in dist/. Nothing is uploaded.
changelog:
  disable: true
release:
  disable: true
