#!/usr/bin/env bash
# Unless deploywatch is on the path, builds it from the source that came with this action.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ "$1" = key ]; then
  if ! command -v deploywatch > /dev/null; then
    sum=$(find Cargo.lock cli shared -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
    echo "key=deploywatch-$RUNNER_OS-$RUNNER_ARCH-$sum"
  fi
else
  root="$RUNNER_TEMP/deploywatch"
  [ -x "$root/bin/deploywatch" ] || cargo install --locked --path cli --root "$root"
  echo "$root/bin" >> "$GITHUB_PATH"
fi
