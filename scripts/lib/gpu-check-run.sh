#!/usr/bin/env bash
# The one command of a bundle from scripts/gpu-check. The limits of its steps add up to under 8 minutes.
set -uo pipefail

usage="usage: run [--cpu] [SHAPE...]
Runs the device tests, compute-sanitizer and the speed table, by default for 512x512x512 and 1024x1024x1024.
  --cpu   only what needs no GPU
Logs go to \$OUT, or else to results/ in the bundle."

bundle=$(dirname "$(realpath "$0")")
results=${OUT:-$bundle/results}
has_gpu=true
shapes=()
failures=()
for argument in "$@"; do
  case $argument in
    --cpu) has_gpu=false ;;
    [0-9]*x*x*) shapes+=("$argument") ;;
    *) echo "$usage" >&2 && exit 2 ;;
  esac
done

nvcc=$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)
toolkit=${CUDA_HOME:-$(dirname "$(dirname "$(realpath -m "$nvcc")")")}
export PATH=$bundle/bin:$PATH:$toolkit/bin
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:$toolkit/lib64:$toolkit/lib
# Plugins of the machine's own MPI or hwloc may not fit the bundle's.
export OPAL_PREFIX=$bundle OPAL_PKGDATADIR=$bundle/share/openmpi OMPI_MCA_mca_base_param_files=/dev/null
export OMPI_MCA_mca_base_component_path=$bundle/lib/openmpi PMIX_MCA_mca_base_component_path=$bundle/share
export HWLOC_PLUGINS_PATH=$bundle/share/none PMIX_MCA_pcompress_base_silence_warning=1
two_ranks=(orterun --allow-run-as-root --oversubscribe --mca plm isolated --mca pml ob1 --mca btl "self,vader"
  --mca oob_tcp_if_include lo -n 2)

# step LOG SECONDS COMMAND...: shows the end of the command's output, and all of it in the log.
step() {
  local log=$results/$1.log limit=$2 start=$SECONDS status
  shift 2
  echo "== $*"
  timeout --kill-after=3 "$limit" "$@" >"$results/step.log" 2>&1 </dev/null
  status=$?
  cat "$results/step.log" >>"$log"
  grep -Ev '^$|: Skipped$|^no [a-z]+ device' "$results/step.log" | tail -n 40
  rm "$results/step.log"
  echo "== exit status $status after $((SECONDS - start)) s"
  ((status == 0)) || failures+=("$*")
  return "$status"
}

# Prints each bar beside what was measured, and fails if one is missed or missing.
judge_table() {
  awk '
    function judge(name, ratio, bar) {
      verdict = ratio == "" ? "NOT MEASURED" : ratio >= bar ? "met" : "MISSED"
      printf "%-16s %-48s %5s, at least %.2f: %s\n", shape, name, ratio, bar, verdict
      if (verdict != "met") failed = 1
    }
    function finish() {
      if (shape == "") return
      if (on_device) {
        judge("device data, over plain cuFFT", ratios["cufft"], 0.95)
      } else {
        judge("host data, over copies and cuFFT", ratios["cufft"], 1.5)
        cpu = ratios["poolfft-cpu"]; gpu = ratios["poolfft-cuda"]
        judge("host data, over the better of CPUs and GPU alone", cpu < gpu ? cpu : gpu, 1.15)
      }
      split("", ratios)
    }
    / arrays: [0-9]+ round/ { finish(); shape = $1; on_device = /device arrays/ }
    $1 ~ /^(cufft|poolfft-cpu|poolfft-cuda)$/ && $4 ~ /^[0-9.]+$/ { ratios[$1] = $4 }
    END { finish(); exit failed || shape == "" }' "$results/table.log"
}

if ! poolfft --version; then
  echo "The bundle's programs need a C and C++ library as new as those of the machine that packed them." >&2
  exit 1
fi
mkdir -p "$results"
rm -f "$results"/{tests,sanitizer,table}.log

if $has_gpu; then
  # The tests would skip without one.
  step tests 15 poolfft info --devices cuda || exit 1
  # OpenCL comes last, so that its compiling cannot use up the time of the others.
  step tests 25 devices_test --gtest_brief=1 --gtest_filter='*/cuda'
  step tests 30 device_plans_test --gtest_brief=1 --gtest_filter='*cuda*:Cuda*'
  step tests 25 "${two_ranks[@]}" device_ranks_test --gtest_brief=1 --gtest_filter='*cuda*'
  step tests 30 "${two_ranks[@]}" cuda_ranks_test --gtest_brief=1 --gtest_filter='Cuda*'
  step sanitizer 70 compute-sanitizer --tool memcheck --report-api-errors no --error-exitcode 1 \
    devices_test --gtest_brief=1 --gtest_filter='*/cuda'
  ((${#shapes[@]} > 0)) || shapes=(512x512x512 1024x1024x1024)
  step table 230 poolfft bench --shape "${shapes[@]}" --devices cpu,cuda --arrays library,device \
    --versus-devices cpu cuda --peers cufft --rounds 6
  judge_table || failures+=("the speed table")
  step tests 25 devices_test --gtest_brief=1 --gtest_filter='*EveryOperation*/opencl'
else
  step tests 120 devices_test --gtest_brief=1 --gtest_filter='DeviceChoice.*'
  step table 120 poolfft bench --shape "${shapes[@]:-32x32x32}" --devices cpu --versus-devices cpu --rounds 6
  step table 120 "${two_ranks[@]}" poolfft bench --shape "${shapes[@]:-32x32x32}" --devices cpu --rounds 6
  step tests 60 "${two_ranks[@]}" device_ranks_test --gtest_brief=1 --gtest_filter='*Missing*'
fi

if ((${#failures[@]} > 0)); then
  printf 'FAILED: %s\n' "${failures[@]}"
  exit 1
fi
echo "all passed in $SECONDS s"
