#!/bin/sh
# Create a virtual environment with pip in the folder $1, from $PYTHON or the first that will do.
set -eu

for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python} ""; do
  if [ -z "$python" ]; then
    echo "Ponder needs Python 3.11 or newer. Install it, or name yours: make PYTHON=/path/to/python" >&2
    exit 1
  fi
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done

if "$python" -c 'import ensurepip' 2>/dev/null; then
  exec "$python" -m venv "$1"
fi

# Debian and Ubuntu leave ensurepip out. Any other installer can put pip there instead.
if "$python" -m pip --version >/dev/null 2>&1; then
  "$python" -m venv --without-pip "$1"
  exec "$python" -m pip --python "$1/bin/python" install --quiet pip
fi
if command -v uv >/dev/null; then
  exec uv venv --quiet --seed --python "$python" "$1"
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if (cd "$scratch" && apt-get download python3-pip-whl && dpkg -x ./*.deb .) >/dev/null 2>&1; then
  "$python" -m venv --without-pip "$1"
  wheel=$(echo "$scratch"/usr/share/python-wheels/pip-*.whl)
  "$1/bin/python" "$wheel/pip" install --quiet --no-index "$wheel"
  exit
fi
echo "$python comes without pip. Install it, as with: apt install python3-venv" >&2
exit 1
