#!/usr/bin/env bash
# losing_test.sh PROGRAM LAUNCHER...: kills and freezes ranks of losing.cpp, and checks what the others say.
set -uo pipefail
program=$1
shift
launcher=("$@")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# expect RANKS COUNT PATTERN 'MODE ARRAYS' VARIABLE=VALUE...: COUNT lines must match.
expect() {
  local ranks=$1 count=$2 pattern=$3 arguments output
  read -ra arguments <<<"$4"
  shift 4
  output=$(env POOLFFT_TIMEOUT=1.5 "$@" timeout 60 "${launcher[@]}" "$ranks" "$program" "${arguments[@]}" 2>&1)
  [[ $(grep -c "$pattern" <<<"$output") == "$count" && $output != *WRONG* ]] && return
  printf 'FAILED: %s on %s ranks, with %s: expected %s lines with "%s" in:\n%s\n' "${arguments[*]}" "$ranks" "$*" "$count" "$pattern" "$output" |
    tee -a "$folder/failures"
}

# They mostly wait, so three run at a time.
{
  expect 3 2 'error naming 1 (rank 1 died' 'plain host' POOLFFT_INJECT=kill:rank=1,after=3
  expect 4 3 'error naming 0 (rank 0 died' 'plain host' POOLFFT_INJECT=kill:rank=0,after=9 POOLFFT_TRANSPORT=messages
  expect 3 3 'error naming 1 ' 'absent host' POOLFFT_JOIN_TIMEOUT=1
  expect 3 1 'rank 1: error naming 1 (the other ranks have given up' 'copy host' POOLFFT_INJECT=stall:rank=1,after=3,for=4s
} &
{
  expect 3 3 'error naming 2 ' 'plain library' POOLFFT_INJECT=stall:rank=2,after=3,for=4s
  expect 2 1 'could still write to the memory of rank 0' 'plain host' POOLFFT_INJECT=stall:rank=1,after=3,for=4s
  expect 3 2 'error naming 1 (rank 1 died' 'opened host' POOLFFT_TRANSPORT=messages
  expect 3 2 'right without 1$' 'copy library' POOLFFT_INJECT=stall:rank=1,after=20,for=4s
} &
{
  expect 2 1 'right without 0$' 'copy host' POOLFFT_INJECT=kill:rank=0
  expect 5 4 'right without 4$' 'copy library' POOLFFT_INJECT=kill:rank=4,after=12 POOLFFT_RANKS_PER_NODE=2
  expect 4 2 'no survivor has a copy' 'copy host' 'POOLFFT_INJECT=kill:rank=0;kill:rank=2'
  expect 4 2 'right without 0 2$' 'reload host' 'POOLFFT_INJECT=kill:rank=0;kill:rank=2'
} &
wait
[[ ! -e $folder/failures ]]
