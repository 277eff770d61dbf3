# Builds and publishes a release when a tag such as v0.1.0 is pushed.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  macos:
    strategy:
      matrix:
        target: [aarch64-apple-darwin, x86_64-apple-darwin]
    runs-on: macos-latest
    env:
      TRIPLE: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: brew install protobuf
      - run: rustup target add "$TRIPLE"
      - run: cargo build --release --locked --target "$TRIPLE" --package deploywatch --package terraform-provider-deploywatch
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/deploywatch
            target/${{ matrix.target }}/release/terraform-provider-deploywatch

  linux:
    strategy:
      matrix:
        target: [aarch64-unknown-linux-musl, x86_64-unknown-linux-musl]
    runs-on: ubuntu-latest
    env:
      TRIPLE: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the version in Cargo.toml
        run: grep --quiet --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: make dist-build DIST_TARGETS="$TRIPLE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/deploywatch
            target/${{ matrix.target }}/release/terraform-provider-deploywatch
            target/${{ matrix.target }}/release/ingest
            target/${{ matrix.target }}/release/probe
            target/${{ matrix.target }}/release/notify
            target/${{ matrix.target }}/release/gate

  # This job alone can sign and publish, and it runs no crate's build script.
  publish:
    needs: [macos, linux]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Lay the programs out as Cargo does
        run: for folder in built/*; do mkdir -p "target/${folder#built/}" && mv "$folder" "target/${folder#built/}/release"; done
      - run: make dist-pack MORE_TARGETS="aarch64-apple-darwin x86_64-apple-darwin"
      - name: Sign the provider's checksums, as a Terraform registry requires
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          if [ -z "$GPG_PRIVATE_KEY" ]; then
            echo "::warning::The secret GPG_PRIVATE_KEY is not set, so no registry will accept this release's provider"
            exit 0
          fi
          gpg --batch --import <<< "$GPG_PRIVATE_KEY"
          gpg --batch --detach-sign dist/terraform-provider-deploywatch_*_SHA256SUMS
      - uses: actions/attest-build-provenance@v2
        with:
          subject-path: dist/*
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
