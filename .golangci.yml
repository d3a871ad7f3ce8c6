version: "2"

run:
  tests: true
  build-tags: [system]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gochecknoglobals
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read, and clearing up, have no failure to act on.
        - (io.ReadCloser).Close
        - (*os.File).Close
        - os.RemoveAll
        # Used on buffers, whose Flush reports the error, and for progress text.
        - fmt.Fprintf
        - fmt.Fprintln

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
