name: Bundles

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Check, build and smoke-test
        if: runner.os == 'Linux'
        run: bash .ci/run
      - name: Build and smoke-test
        if: runner.os != 'Linux'
        shell: bash
        run: |
          python -m pip install --constraint constraints.txt ".[bundle]"
          python scripts/build_bundle.py
          python scripts/smoke_test.py
      - uses: actions/upload-artifact@v4
        with:
          name: ClusterCraft-${{ runner.os }}
          path: dist/ClusterCraft-*
          if-no-files-found: error
