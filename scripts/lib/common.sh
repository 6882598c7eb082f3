# shellcheck shell=bash
# Messages, locks and facts about this machine. All messages go to stderr, since stdout is the program's.

root=$(dirname "$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")")
# shellcheck disable=SC2034  # The scripts that source this file use it.
dependencies=$root/.deps build_folder=$(realpath -m "${POOLFFT_BUILD_FOLDER:-$root/build}")

say() { printf 'poolfft: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

usage_error() {
  printf '%s\n' "$*" >&2
  exit 2
}

has_program() { command -v "$1" >/dev/null; }

# Runs a command, and shows the end of its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  tail -n 60 <<<"$output" >&2
  say "failed: $*"
  return 1
}

# with_lock FILE COMMAND...: runs the command in a subshell, after any other that holds this lock.
# Children do not inherit the lock, so a daemon that the command starts cannot keep it.
with_lock() (
  mkdir -p "$(dirname "$1")"
  exec 9>>"$1"
  flock 9
  shift
  ("$@") 9>&-
)

# One job a core, unless memory is short: a compiler can need a GiB.
job_count() {
  local cores gibibytes
  cores=$(env -u OMP_NUM_THREADS nproc)
  gibibytes=$(awk '/^MemTotal/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < gibibytes ? cores : gibibytes))}"
}
