# shellcheck shell=bash
# shellcheck disable=SC2154  # $root and $dependencies come from common.sh.
# Which StarPU to use. Distributions cap its workers.

# Prints the value of a macro in the installed StarPU's configuration, or 0.
installed_starpu_setting() {
  local flag
  for flag in $(pkg-config --cflags-only-I starpu-1.4 2>/dev/null || pkg-config --cflags-only-I starpu-1.3); do
    if [[ -f ${flag#-I}/starpu_config.h ]]; then
      awk -v name="$1" '$1 == "#define" && $2 == name { value = $3 } END { print value + 0 }' "${flag#-I}/starpu_config.h"
      return
    fi
  done
  echo 0
}

# Counts the whole machine, whatever this shell is bound to.
core_count() { lscpu --parse=socket,core | grep -v '^#' | sort -u | wc -l; }

# Prints what the installed StarPU cannot do on this machine, if anything.
installed_starpu_shortfall() {
  local workers cores
  workers=$(installed_starpu_setting STARPU_MAXCPUS)
  cores=$(core_count)
  if ((workers < cores)); then
    echo "drives at most $workers of this machine's $cores cores in one process"
  fi
}

# Another recipe or archive gets another folder, so that nothing stale is used.
own_starpu_prefix() {
  local key
  key=$(cat "$root/scripts/build-starpu" ${POOLFFT_STARPU_ARCHIVE:+"$POOLFFT_STARPU_ARCHIVE"} | sha256sum)
  echo "$dependencies/starpu-${key:0:8}"
}

is_starpu_prefix() { [[ -f $1/lib/pkgconfig/starpu-1.3.pc ]]; }

# Fails if no source can be had, and ends the script if the source does not build.
build_own_starpu() {
  local archive=${POOLFFT_STARPU_ARCHIVE:-} folder=${POOLFFT_SOURCES:-$dependencies/sources}
  is_starpu_prefix "$1" && return
  if [[ -z $archive ]]; then
    fetch_archive starpu "$folder" || return 1
    archive=$(find_archive starpu "$folder")
  fi
  "$root/scripts/build-starpu" "$archive" "$1" || fail "StarPU did not build. POOLFFT_STARPU=system uses the distribution's"
}

use_installed_starpu() {
  ensure_packages libstarpu-dev
  is_provided libstarpu-dev || fail "no StarPU. Name a source archive of 1.4.7 in POOLFFT_STARPU_ARCHIVE"
  local shortfall
  shortfall=$(installed_starpu_shortfall)
  [[ -z $shortfall ]] || say "the installed StarPU $shortfall. To lift that, name a source archive of 1.4.7 in POOLFFT_STARPU_ARCHIVE"
}

# choose_starpu auto|system|own|PREFIX: sets starpu_prefix, which is empty for the installed StarPU.
choose_starpu() {
  [[ -z ${POOLFFT_STARPU_ARCHIVE:-} || -f $POOLFFT_STARPU_ARCHIVE ]] ||
    usage_error "POOLFFT_STARPU_ARCHIVE names $POOLFFT_STARPU_ARCHIVE, which is not a file"
  local own
  own=$(own_starpu_prefix)
  starpu_prefix=
  case $1 in
    system) use_installed_starpu ;;
    own)
      build_own_starpu "$own" || fail "could not fetch StarPU's source. Name an archive in POOLFFT_STARPU_ARCHIVE"
      starpu_prefix=$own
      ;;
    auto)
      if [[ -z ${POOLFFT_STARPU_ARCHIVE:-} ]] && is_provided libstarpu-dev && [[ -z $(installed_starpu_shortfall) ]]; then
        return
      elif build_own_starpu "$own"; then
        starpu_prefix=$own
      else
        say "could not fetch StarPU's source, so using the distribution's package. POOLFFT_STARPU=system skips the attempt"
        use_installed_starpu
      fi
      ;;
    *)
      is_starpu_prefix "$1" || usage_error "the StarPU must be auto, system, own or a prefix that holds one, not $1"
      # shellcheck disable=SC2034  # The result.
      starpu_prefix=$(realpath "$1")
      ;;
  esac
}
