#!/usr/bin/env bash
# package_test.sh PYTHON LAUNCHER...: has pip build a wheel from a git URL, installs it into a fresh virtual
# environment, and tests it there with the sources and the build gone.
set -euo pipefail
python=$1
shift
source_root=$(realpath "$(dirname "$0")/../..")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir repository pip
"$python" -m venv environment
pip=(environment/bin/pip --quiet --disable-pip-version-check)

# The checkout as it is now, committed or not.
tar --create --directory "$source_root" --exclude=./.git --exclude=./.deps --exclude='./build*' . |
  tar --extract --directory repository --no-same-owner
git -C repository init --quiet
git -C repository add --all
git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m Test

# A build folder inside pip's clone has the relative paths of the main build, so ccache has the objects.
TMPDIR=$work/pip CCACHE_BASEDIR=$work/pip "${pip[@]}" wheel --no-deps --config-settings build-dir=build \
  "git+file://$work/repository"
cp -r repository/tests/python tests
cp repository/docs/python.md repository/examples/cahn_hilliard.py .
rm -rf repository pip

wheel=$(echo poolfft-*.whl)
"${pip[@]}" install --no-compile "${wheel}[mpi,numba,scipy]"
export POOLFFT_TEST_PAGE=$work/python.md
environment/bin/python -m unittest discover --start-directory tests
"$@" 3 environment/bin/python tests/on_ranks.py
"$@" 2 environment/bin/python -c "$(awk '/^```/ { on = 0 } /^from mpi4py/ { on = 1 } on' python.md)"
"$@" 2 environment/bin/python cahn_hilliard.py --n 24
if [[ -n ${POOLFFT_TEST_SURVIVING:-} ]]; then
  IFS='|' read -ra surviving <<<"$POOLFFT_TEST_SURVIVING"
  timeout 120 "${surviving[@]}" 5 environment/bin/python tests/losing.py >losing.txt || true
  grep 'right on 2 ranks' losing.txt
fi
