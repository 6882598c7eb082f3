#!/usr/bin/env bash
# install_test.sh BUILD_FOLDER NVCC LAUNCHER...: installs, moves the prefix, and uses it as a host would.
# NVCC may be "none". CMAKE, CC, CXX, FC and MPICC name those programs; FC is empty without the Fortran module.
# PRIVATE_FFTW is the CMake setting POOLFFT_PRIVATE_FFTW. FFTW_INCLUDE_DIR and FFTW_LIBRARY are the host's FFTW.
set -euo pipefail
build=$1 nvcc=$2
shift 2
[[ $nvcc != none ]] || nvcc=
source_root=$(realpath "$(dirname "$0")/../..")

fail() {
  echo "$*" >&2
  exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$CMAKE" --install "$build" --prefix "$work/first place" >/dev/null
prefix=$work/moved
mv "first place" "$prefix"

library=$(find "$prefix" -name libpoolfft.so)
[[ $(readlink "$library") == libpoolfft.so.[0-9]* ]] || fail "the library has no version"
needed=$(ldd "$library" "$prefix/bin/poolfft")
! grep -F -e "$build/" -e "$source_root/" -e "not found" <<<"$needed" || fail "the installation needs the build tree"
! grep -rF -e "$build/" -e "$source_root/" "$(dirname "$library")"/{cmake,pkgconfig} || fail "the package names the build tree"
! grep -rE --exclude=starpu.hpp '#include <(starpu|hwloc|fftw3|hwy|fmt|nlohmann)' "$prefix/include" ||
  fail "a header is not public"
"$prefix/bin/poolfft" info

exports=$(nm --dynamic --defined-only --demangle "$library" | cut -d' ' -f3-)
exports=$(sed -E 's/^(typeinfo( name)?|vtable) for //' <<<"$exports")
! grep -vE '^poolfft(_|::)' <<<"$exports" || fail "the library exports foreign symbols"
diff <(grep '^poolfft_' <<<"$exports" | sort) <(grep -oP 'poolfft_\w+(?=\()' "$prefix/include/poolfft.h" | sort) ||
  fail "the library and poolfft.h have different functions"
while read -r name; do
  grep -qrE "POOLFFT_API.* $name\b" "$prefix/include" || fail "the library exports $name, which is not public"
done < <(grep -oP '^poolfft::((detail|policies)::)?\K\w+' <<<"$exports" | sort -u)

# build_host FOLDER CMAKE_OPTION...
build_host() {
  cp -r "$source_root/tests/install/$1" .
  "$CMAKE" -S "$1" -B "$1/build" -DCMAKE_PREFIX_PATH="$prefix" "${@:2}" >/dev/null
  "$CMAKE" --build "$1/build"
}

build_host consumer -DNVCC="$nvcc"
"$@" 2 consumer/build/consumer

build_host c_consumer -DWITH_OTHER_FFTW="$PRIVATE_FFTW"
c_consumer/build/consumer

build_host serial_consumer
serial_consumer/build/consumer

read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs poolfft)
"$MPICC" c_consumer/main.c "${flags[@]}" -o by_pkg_config
./by_pkg_config

# runs_on_poolfft COMMAND...
runs_on_poolfft() {
  local report
  report=$(POOLFFT_FFTW_PLANS=all POOLFFT_FFTW_REPORT=1 "$@" 2>&1) || fail "$* failed: $report"
  [[ $report == *"ran 1 of 1 plans"* ]] || fail "$* did not run on poolfft: $report"
}

libraries=$(dirname "$library")
build_host drop_in_consumer -DHeffte_DIR="$libraries/poolfft/heffte" -DFFTW_INCLUDE_DIR="$FFTW_INCLUDE_DIR" \
  -DFFTW_LIBRARY="$FFTW_LIBRARY"
"$@" 2 drop_in_consumer/build/heffte_host
if [[ $FFTW_LIBRARY == *.so ]]; then
  runs_on_poolfft drop_in_consumer/build/fftw_host
  fftw_host=(drop_in_consumer/fftw_host.c -I"$FFTW_INCLUDE_DIR" -o fftw_host "-Wl,-rpath,$(dirname "$FFTW_LIBRARY")")
  read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --libs poolfft-fftw-mpi)
  "$CC" "${fftw_host[@]}" "${flags[@]}" "$FFTW_LIBRARY"
  runs_on_poolfft ./fftw_host
  # LD_PRELOAD cannot hold a path with a space.
  "$CC" "${fftw_host[@]}" "$FFTW_LIBRARY"
  mv "$prefix" "second place"
  runs_on_poolfft "second place/bin/poolfft" run -- ./fftw_host
  mv "second place" "$prefix"
fi

if [[ -n $FC ]]; then
  build_host fortran_consumer
  fortran_consumer/build/consumer
fi
