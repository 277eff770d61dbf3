#!/usr/bin/env bash
# Puts deploywatch on the path, unless it is there already. The action runs these steps in turn:
#   download  installs the release's archive, if this version of the action has one for this platform
#   key       prints the cache key for a build, if deploywatch is still not on the path
#   build     builds the source that came with the action
set -euo pipefail
cd "$(dirname "$0")/../.."

fail() {
  echo "::error title=deploywatch::$1" >&2
  exit 1
}

# Downloads the release's file $1. Returns 1 if there is no such file. Any other failure ends the script, because a
# network error must not silently turn into a long build.
fetch() {
  local status
  status=$(curl --silent --show-error --location --retry 3 --output "$1" --write-out '%{http_code}' "$release/$1") ||
    fail "cannot download $1"
  [ "$status" != 404 ] || return 1
  [ "$status" = 200 ] || fail "cannot download $1: HTTP $status"
}

download() {
  local repository ref version platform archive folder="$RUNNER_TEMP/deploywatch-release"
  # The runner puts an action in _actions/OWNER/REPOSITORY/REF. Inside another composite action, github.action_ref would
  # name that one. An action that is used by a local path has no repository, and so no release.
  [[ $PWD =~ /_actions/([^/]+/[^/]+)/(.+)$ ]] || return 0
  repository=${BASH_REMATCH[1]} ref=${BASH_REMATCH[2]}
  version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
  platform=$(tr '[:upper:]' '[:lower:]' <<< "${RUNNER_OS}_$RUNNER_ARCH" | sed 's/macos/darwin/; s/x64/amd64/')
  archive="deploywatch_${version}_$platform.tar.gz"
  release="$GITHUB_SERVER_URL/$repository/releases/download/v$version"
  mkdir -p "$folder"
  cd "$folder"
  fetch COMMIT || return 0
  # A later commit can have the same version number and other inputs, so only the release's own commit uses its archive.
  [ "$ref" = "v$version" ] || [ "$ref" = "$(cat COMMIT)" ] || return 0
  fetch "$archive" || return 0
  fetch SHA256SUMS || fail "the release has no SHA256SUMS"
  grep --quiet --line-regexp --fixed-strings "$(shasum --algorithm 256 "$archive")" SHA256SUMS ||
    fail "$archive does not match its checksum"
  tar --extract --gzip --file "$archive"
  echo "$folder" >> "$GITHUB_PATH"
}

key() {
  local sum
  sum=$(find Cargo.lock cli shared infra/*.yaml -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
  echo "key=deploywatch-$RUNNER_OS-$RUNNER_ARCH-$sum"
}

build() {
  local root="$RUNNER_TEMP/deploywatch"
  # Every crate's build script can read the environment, so the build gets no credentials and no means to request any.
  unset "${!AWS_@}" "${!ACTIONS_ID_TOKEN_@}"
  [ -x "$root/bin/deploywatch" ] || cargo install --locked --path cli --root "$root"
  echo "$root/bin" >> "$GITHUB_PATH"
}

command -v deploywatch > /dev/null && exit 0
case "$1" in
  download) download ;;
  key) key ;;
  build) build ;;
  *) fail "install.sh has no step $1" ;;
esac
