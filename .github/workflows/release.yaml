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
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: brew install protobuf
      - run: rustup target add "$TRIPLE"
      - run: cargo build --release --locked --target "$TRIPLE" --package deploywatch --package terraform-provider-deploywatch
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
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
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Check that the tag is the version in Cargo.toml
        run: grep --quiet --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: make dist-build DIST_TARGETS="$TRIPLE"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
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
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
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
      - uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-path: dist/*
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
