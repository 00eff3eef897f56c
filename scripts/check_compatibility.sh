#!/bin/sh
# Fail if protos/ would break a client of the last release. $1 is the buf program.
#
# The baseline is $BASELINE, else the latest release tag. Without one it is both the commit that
# last recorded a release and the one where this work left main, since on main that is HEAD itself.
set -eu

baselines=${BASELINE:-$(
  git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null || {
    git log -1 --format=%H -- 'tests/released/[0-9]*'
    git merge-base HEAD origin/main 2>/dev/null ||
      git merge-base HEAD main 2>/dev/null ||
      git rev-parse HEAD
  }
)}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for baseline in $baselines; do
  echo "Comparing the protos with $baseline."
  folder=$(mktemp -d "$scratch/XXXXXX")
  git archive --output "$folder.tar" "$baseline" buf.yaml protos
  tar -x -f "$folder.tar" -C "$folder"
  "$1" breaking --against "$folder"
done
