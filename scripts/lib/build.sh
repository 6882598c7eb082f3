# shellcheck shell=bash
# shellcheck disable=SC2154  # $root comes from common.sh.
# Configuring and building, which print nothing where there is nothing to do.

# ccache fails every compilation where it cannot write, as without a home folder.
has_usable_ccache() {
  local cache
  cache=$(ccache --get-config cache_dir 2>/dev/null) && mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]]
}

# configure FOLDER NAME=VALUE...: runs CMake unless the folder has these settings already.
configure() {
  local folder=$1 setting options=()
  shift
  for setting in "$@" ${POOLFFT_SOURCES:+"POOLFFT_SOURCES=$(realpath "$POOLFFT_SOURCES")"} \
    ${POOLFFT_CUDA:+"POOLFFT_CUDA=$POOLFFT_CUDA"} ${POOLFFT_OPENCL:+"POOLFFT_OPENCL=$POOLFFT_OPENCL"} \
    ${POOLFFT_FORTRAN:+"POOLFFT_FORTRAN=$POOLFFT_FORTRAN"}; do
    grep -qsxF "$setting" < <(sed 's/:[A-Z]*=/=/' "$folder/CMakeCache.txt" 2>/dev/null) || options+=("-D$setting")
  done
  [[ ${#options[@]} == 0 && (-f $folder/build.ninja || -f $folder/Makefile) && ! -e $folder/.unconfigured ]] && return
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    if has_program ninja; then options+=(-G Ninja); fi
    if has_usable_ccache; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  say "configuring $folder"
  # CMake keeps the settings of a run that failed or was interrupted.
  mkdir -p "$folder"
  touch "$folder/.unconfigured"
  quietly cmake -S "$root" -B "$folder" "${options[@]}"
  rm "$folder/.unconfigured"
}

# build FOLDER TARGET
build() {
  # With relative paths, build folders that lie side by side share their objects.
  CCACHE_BASEDIR=$root cmake --build "$1" --target "$2" --parallel "$(job_count)" </dev/null |
    sed --unbuffered -e '/^ninja: no work to do/d' -e '/Re-checking globbed directories/d' >&2
}
