#!/bin/sh
# Fail if protos/ would break a client of the baseline. $1 is the buf program.
#
# The baseline is $BASELINE, else the latest release tag. Before the first release it is where this
# work left main, which is HEAD itself where there is nothing but uncommitted changes.
set -eu

baseline=${BASELINE:-$(
  git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null ||
    git merge-base HEAD origin/main 2>/dev/null ||
    git merge-base HEAD main 2>/dev/null ||
    git rev-parse HEAD
)}
protos=$(git ls-tree --name-only "$baseline" protos)
if [ -z "$protos" ]; then
  echo "$baseline has no protos, so there is nothing to break."
  exit
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive "$baseline" buf.yaml protos | tar -x -C "$scratch"
echo "Comparing the protos with $baseline."
"$1" breaking --against "$scratch"
