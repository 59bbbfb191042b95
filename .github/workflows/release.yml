# Builds the wheels and the npm packages, and tries them on each system. A tag also makes a draft
# release, and publishes them if the repository's variable PUBLISH is `true`.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      # No C runtime to install, and a main thread with the stack that it has elsewhere.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static -C link-arg=-STACK:8388608
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" cli/Cargo.toml
      - uses: PyO3/maturin-action@v1
        with:
          maturin-version: v1.17.0
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2_28"
          working-directory: packaging/wheel
          args: --release --strip --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: packaging/wheel/dist/*.whl
          if-no-files-found: error

  npm:
    needs: wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: python3 packaging/npm/build.py --out dist --repository "git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: dist/*.tgz
          if-no-files-found: error

  try:
    needs: npm
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install both
        run: |
          python -m pip install --no-index --find-links dist openapi2mcp
          platform=$(node --print 'process.platform + "-" + process.arch')
          npm install --offline --no-audit --prefix installed ./dist/openapi2mcp-[0-9]*.tgz ./dist/openapi2mcp-"$platform"-*.tgz
      - name: Serve and generate the shop
        env:
          SHOP_TOKEN: made-up
        run: |
          shop=(examples/shop/openapi.yaml --curation examples/shop/curation.yaml)
          for program in openapi2mcp installed/node_modules/.bin/openapi2mcp; do
            "$program" serve "${shop[@]}" call get_order '{"id": "A1001"}' --dry-run | grep /orders/A1001
            "$program" generate "${shop[@]}" --out installed/shop-mcp
            "$program" check installed/shop-mcp
          done

  draft:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    if: github.ref_type == 'tag' && vars.PUBLISH == 'true'
    needs: try
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: wheel-*
          path: dist
          merge-multiple: true
      - uses: actions/download-artifact@v5
        with:
          name: npm
          path: npm
      - uses: pypa/gh-action-pypi-publish@release/v1
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish to npm, the launcher last
        run: |
          for archive in ./npm/openapi2mcp-[a-z]*.tgz ./npm/openapi2mcp-[0-9]*.tgz; do
            npm publish "$archive" --access public
          done
