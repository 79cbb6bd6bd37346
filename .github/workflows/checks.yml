name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # As root, the script installs the system libraries that it needs.
      - run: sudo env "PATH=$PATH" .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install uv
      - name: Install a screen, and the libraries that Qt needs
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 xvfb
          Xvfb :9 &
          echo DISPLAY=:9 >> "$GITHUB_ENV"
      - name: The window opens and trains, with nothing compiled yet
        run: uv run --no-dev python tests/helpers/first_launch.py
      - name: The tests pass
        if: runner.os != 'Linux' # The job above runs them there.
        run: uv run pytest -n 2 -m "slow or not slow"
