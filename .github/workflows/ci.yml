name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian 12 has the clang-tidy that the lint needs. There is no CUDA toolkit in it, so this builds for the CPU.
    container: debian:12
    timeout-minutes: 45
    env:
      CCACHE_DIR: /ccache
      GPU_LINT_BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates curl bzip2 python3-dev
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # The .NET SDK comes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: /ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
