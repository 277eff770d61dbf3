#!/usr/bin/env bash
# Packs release builds into dist/, with checksums. `make dist` runs this.
set -euo pipefail
release=$1 zips=$2 lambda_architecture=$3

version=$("$release/deploywatch" --version | cut -d' ' -f2)
platform="$(uname -s | tr '[:upper:]' '[:lower:]')_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')"
rm -rf dist
mkdir dist

tar --create --gzip --file "dist/deploywatch_${version}_$platform.tar.gz" LICENSE README.md -C "$release" deploywatch
# A Terraform filesystem mirror accepts a zip with this name without unpacking it.
python3 -m zipfile --create "dist/terraform-provider-deploywatch_${version}_$platform.zip" \
  "$release/terraform-provider-deploywatch"
for function in ingest probe notify gate; do
  cp "$zips/$function/bootstrap.zip" "dist/deploywatch-${function}_${version}_lambda_$lambda_architecture.zip"
done

cd dist
shasum --algorithm 256 -- *.tar.gz *.zip > SHA256SUMS
cat SHA256SUMS
