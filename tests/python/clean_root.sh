#!/usr/bin/env bash
# clean_root.sh WHEEL ROOT: installs a wheel of scripts/build-wheel in a system that has only Python, and tests it
# there. It needs root and debootstrap, which makes ROOT as this machine's release unless it is there. Not in CI.
set -euo pipefail
(($# == 2)) || { echo "usage: $0 WHEEL ROOT" >&2 && exit 2; }
wheel=$(realpath "$1") system=$(realpath -m "$2")
tests=$(dirname "$(realpath "$0")")

if [[ ! -d $system ]]; then
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016  # These are apt's placeholders.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
    awk -v release="$release" '$2 == release && !found++ { print $1 }')
  debootstrap --variant=minbase --include=python3,python3-venv "$release" "$system" "$mirror"
fi
if find "$system/usr" -name 'cc1*' -o -name 'libmpi*' -o -name 'libstarpu*' -o -name 'libfftw*' -o -name 'libhwloc*' | grep .; then
  echo "$system is not clean" >&2 && exit 1
fi

work=$(mktemp -d "$system/tmp/poolfft-XXXXXX")
trap 'rm -rf "$work"' EXIT
python3 -m pip --quiet --disable-pip-version-check download --only-binary :all: --dest "$work/wheels" "${wheel}[scipy]"
cp "$tests"/{checks,test_functions,test_plans,test_scipy}.py "$work"
# shellcheck disable=SC2016  # The inner shells expand these.
unshare --mount --net sh -c 'mount -o bind,ro /sys "$0/sys" && exec "$@"' "$system" \
  unshare --root "$system" --wd "${work#"$system"}" --mount-proc env -i PATH=/usr/bin bash -euc '
  python3 -m venv environment
  pip=(environment/bin/pip --quiet --disable-pip-version-check install --no-compile --no-index --find-links wheels)
  "${pip[@]}" scipy
  TIMEFORMAT="installed in %1R s"
  time "${pip[@]}" poolfft
  environment/bin/python -m unittest discover'
