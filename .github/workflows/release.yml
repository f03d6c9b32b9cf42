name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # The built-in suites are symbolic links, and recordings must keep their line endings.
      - run: |
          git config --global core.symlinks true
          git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --release --locked --target "$TARGET"
      - name: Try the binary, and pack it with its completions and man page
        run: |
          name=pi-eval-$GITHUB_REF_NAME-$TARGET
          mkdir -p "$name/completions" dist
          cp README.md LICENSE "$name"
          cp "target/$TARGET/release/pi-eval$([ "$RUNNER_OS" != Windows ] || echo .exe)" "$name"
          "$name/pi-eval" compare --example
          "$name/pi-eval" man >"$name/pi-eval.1"
          for shell in bash zsh fish powershell; do
            "$name/pi-eval" completions "$shell" >"$name/completions/pi-eval.$shell"
          done
          if [ "$RUNNER_OS" = Windows ]; then 7z a "dist/$name.zip" "$name"; else tar czf "dist/$name.tar.gz" "$name"; fi
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build the wheel, and try it where it can run
        env:
          CARGO_BUILD_TARGET: ${{ matrix.target }}
          RUSTUP_TOOLCHAIN: stable
          # Names the oldest C library that it runs on, which an index requires.
          MATURIN_PEP517_ARGS: ${{ runner.os == 'Linux' && '--compatibility manylinux_2_35' || '' }}
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          if [ "$TARGET" != x86_64-apple-darwin ]; then
            python -m pip install dist/*.whl
            python -c 'import pi_eval; assert pi_eval.grade("4", grader="number", expected=4)'
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum pi?eval-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes pi?eval-* SHA256SUMS
