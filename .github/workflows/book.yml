name: book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    # .ci/run installs Debian's packages. The tests that kill processes need an init to reap them.
    container:
      image: python:3.11-bookworm
      options: --init --shm-size 2g
    env:
      PIP_NO_CACHE_DIR: "1"
      PIP_EXTRA_INDEX_URL: ${{ vars.TORCH_CPU_INDEX }}
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Test, and build the site
        if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: .ci/run test
      - name: Run every test, and re-execute every chapter
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: .ci/run test test-slow chapters chapters-offline
      - name: Keep the notebooks of a failure
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: executed
          path: _build/executed
          if-no-files-found: ignore
      - if: github.event_name == 'push'
        uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  deploy:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
