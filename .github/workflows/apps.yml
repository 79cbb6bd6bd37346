name: Desktop apps

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        include:
          # A Linux bundle runs only where the C library is as new as it was at the build.
          - os: ubuntu-latest
            container: buildpack-deps:22.04
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install uv

      - name: Install the libraries that Qt needs
        if: runner.os == 'Linux'
        run: |
          apt-get update
          DEBIAN_FRONTEND=noninteractive apt-get install -y \
            libegl1 libgl1 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core \
            xvfb desktop-file-utils shared-mime-info libglib2.0-bin jq
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          printf '%s\n' 'C:\Program Files (x86)\NSIS' >> "$GITHUB_PATH"

      - run: uv run resources/packaging/build.py --pack

      - name: Install on Linux
        if: runner.os == 'Linux'
        run: |
          tar -xf dist/*.tar.xz -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/nnviz/nnviz" install-desktop
          gio mime application/x-nnviz | grep nnviz.desktop
          Xvfb :9 &
          printf '%s\n' DISPLAY=:9 "NNVIZ=$RUNNER_TEMP/nnviz/nnviz" >> "$GITHUB_ENV"
      - name: Install on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $setup = (Get-Item dist/*.exe).FullName
          Start-Process $setup -Wait -ArgumentList /S, "/D=$env:RUNNER_TEMP\nnviz"
          Get-Item HKCU:\Software\Classes\nnviz.network\shell\open\command
          "NNVIZ=$env:RUNNER_TEMP\nnviz\nnviz-cli.exe" >> $env:GITHUB_ENV
      - name: Install on macOS
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg
          ditto /Volumes/nnviz/nnviz.app "$RUNNER_TEMP/nnviz.app"
          echo "NNVIZ=$RUNNER_TEMP/nnviz.app/Contents/MacOS/nnviz" >> "$GITHUB_ENV"

      # This comes first, so that the window's own thread compiles the engine, as it does for a user.
      - name: The installed app's window opens with nothing compiled, and stays open
        working-directory: ${{ runner.temp }}
        timeout-minutes: 5
        run: |
          case $RUNNER_OS in
            Linux) cache=${XDG_CACHE_HOME:-~/.cache}/numba ;;
            Windows) cache=$(cygpath "$LOCALAPPDATA")/numba ;;
            macOS) cache=~/Library/Caches/numba ;;
          esac
          test ! -e "$cache"
          "$NNVIZ" bars --play &
          until find "$cache" -name '*.train_*.nbc' 2>/dev/null | grep -q .; do
            kill -0 $!
            sleep 2
          done
          sleep 10
          kill $!

      - name: The installed app learns the squares and pictures, exports, and prints homework
        working-directory: ${{ runner.temp }}
        run: |
          "$NNVIZ" train squares --json -o squares.nnviz | jq -e '.forecast[0] | . > 950 and . < 970'
          "$NNVIZ" export squares.nnviz squares.onnx
          "$NNVIZ" train bars --epochs 2 -o bars.nnviz
          "$NNVIZ" homework xor --count 1 -o homework

      - name: The installed app trains a transformer and a pretrained network, and opens them again
        working-directory: ${{ runner.temp }}
        run: |
          "$NNVIZ" train names --network transformer --epochs 1 -o names.nnviz
          "$NNVIZ" predict names.nnviz --input=an
          "$NNVIZ" train digits --network pretrained --json -o digits.nnviz | jq -e '.test_accuracy > 0.7'
          "$NNVIZ" export digits.nnviz digits.onnx

      - name: Uninstalling on Windows leaves nothing
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process "$env:RUNNER_TEMP\nnviz\uninstall.exe" -Wait -ArgumentList /S
          $places = "$env:RUNNER_TEMP\nnviz", 'HKCU:\Software\Classes\.nnviz'
          if ((Test-Path $places) -contains $true) { throw 'Something is left.' }

      - uses: actions/upload-artifact@v4
        with:
          name: nnviz-${{ runner.os }}
          path: dist/nnviz-*
          if-no-files-found: error
