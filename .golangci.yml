version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [tridiagonalize]
  exclusions:
    presets: [std-error-handling]
    rules:
      # avo's instructions are meant to read as assembly.
      - { path: cpu/internal/micro/gen/, text: dot-imports }
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
