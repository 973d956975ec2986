name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      RSAFLOW_DATA: ${{ github.workspace }}/.data
      # The public data is downloaded; the reference tables and sample files are not part of it.
      STUDY_TESTS: studies and not references
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: envs/constraints.txt
      - uses: actions/cache@v4
        with:
          path: .data
          key: data-${{ hashFiles('src/rsaflow/datasets/registry.tsv') }}
      # Not as root, whose pip has another cache than the one that setup-python saves.
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: figures-and-reports
          path: |
            results/*/figures
            results/*/stats
            results/*/claims.tsv
            results/*/report.html
