#!/usr/bin/env bash
# Packs release builds into archives, with checksums and a software bill of materials (SBOM). `make dist` runs this.
#
# Usage: dist.sh CARGO_TARGET_DIR OUTPUT_DIR TARGET...
# The functions are taken from the two Linux targets, whichever targets are given.
set -euo pipefail
built=$(realpath "$1") dist=$(realpath --canonicalize-missing "$2")
shift 2
cd "$(dirname "$0")/.."

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
provider=terraform-provider-deploywatch
stage=$(mktemp --directory)
trap 'rm -rf "$stage"' EXIT
rm -rf "$dist"
mkdir -p "$dist"

# Zips the program $1 under the name $2, into the file $3. The time is fixed, so that the same program gives the same
# zip, and `service deploy` sees no change.
zip_as() {
  install --mode 755 "$1" "$stage/$2"
  touch --date 2000-01-01 "$stage/$2"
  mkdir -p "$(dirname "$3")"
  python3 -m zipfile --create "$3" "$stage/$2"
  rm "$stage/$2"
}

for pair in x86_64:x86_64 aarch64:arm64; do
  for function in ingest probe notify gate; do
    zip="$stage/functions/${pair#*:}/$function/bootstrap.zip"
    zip_as "$built/${pair%:*}-unknown-linux-musl/release/$function" bootstrap "$zip"
    cp "$zip" "$dist/deploywatch-${function}_${version}_lambda_${pair#*:}.zip"
  done
done

sbom="deploywatch_${version}_sbom.cdx.json"
SYFT_CHECK_FOR_APP_UPDATE=false syft scan --quiet file:Cargo.lock --source-name deploywatch --source-version "$version" \
  --select-catalogers=-file --output "cyclonedx-json=$dist/$sbom"
cp LICENSE README.md SECURITY.md "$stage"
cp "$dist/$sbom" "$stage/sbom.cdx.json"

for target in "$@"; do
  platform=$(sed -E 's/^(.*)-(unknown|apple)-(linux|darwin).*/\3_\1/; s/x86_64/amd64/; s/aarch64/arm64/' <<< "$target")
  install --mode 755 "$built/$target/release/deploywatch" "$stage"
  tar --create --gzip --owner 0 --group 0 --file "$dist/deploywatch_${version}_$platform.tar.gz" -C "$stage" \
    deploywatch functions LICENSE README.md SECURITY.md sbom.cdx.json
  zip_as "$built/$target/release/$provider" "${provider}_v$version" "$dist/${provider}_${version}_$platform.zip"
done

# The GitHub Action compares this with the commit that a workflow has pinned.
git rev-parse HEAD > "$dist/COMMIT"
# A Terraform registry expects the provider's zips, this manifest, and their checksums, under these names.
cp infra/terraform/terraform-registry-manifest.json "$dist/${provider}_${version}_manifest.json"
cd "$dist"
sha256sum -- "$provider"_* > "$stage/sums"
mv "$stage/sums" "${provider}_${version}_SHA256SUMS"
sha256sum -- * > "$stage/sums"
mv "$stage/sums" SHA256SUMS
cat SHA256SUMS
