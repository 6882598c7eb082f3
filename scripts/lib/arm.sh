# shellcheck shell=bash
# shellcheck disable=SC2154  # $root and $dependencies come from common.sh.
# A cross build of the CPU codelets for 64-bit ARM, whose tests run under qemu-user.

arm_packages=(libhwy-dev libhwy1 libfftw3-dev libfftw3-double3 libfftw3-single3 libgtest-dev)

# unpack_arm_packages FOLDER: takes them from the mirror that apt already uses, and leaves the system's lists and
# architectures alone.
unpack_arm_packages() {
  local state=$dependencies/apt-arm64 package
  [[ -e $1/.complete ]] && return
  has_program apt-get || fail "--arm needs Debian's packages, and so apt-get"
  local apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::lists=$state/lists"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)")
  say "fetching for arm64: ${arm_packages[*]}"
  rm -rf "$state/downloads"
  mkdir -p "$state/lists/partial" "$state/cache" "$state/downloads" "$1"
  # A third-party repository without that architecture must not stop this.
  quietly "${apt[@]}" update || true
  (cd "$state/downloads" && quietly "${apt[@]}" download "${arm_packages[@]}") || fail "could not fetch the arm64 packages"
  for package in "$state"/downloads/*.deb; do dpkg-deb --extract "$package" "$1"; done
  touch "$1/.complete"
}

# build_for_arm FOLDER STRICT
build_for_arm() {
  local libraries=$dependencies/arm64
  ensure_packages cmake make g++-aarch64-linux-gnu qemu-user
  unpack_arm_packages "$libraries"
  quietly cmake -S "$root/tests/codelets/aarch64" -B "$1" "-DCMAKE_TOOLCHAIN_FILE=$root/cmake/aarch64-linux-gnu.cmake" \
    "-DCMAKE_FIND_ROOT_PATH=$libraries" -DCMAKE_BUILD_TYPE=Release "-DPOOLFFT_STRICT=$2"
  build "$1" all
}
