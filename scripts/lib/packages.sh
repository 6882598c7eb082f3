# shellcheck shell=bash
# What the build needs. Things are probed for themselves, so those from modules or pip count too.

has_library() { pkg-config --exists "$@" 2>/dev/null; }

has_numpy() {
  local python
  for python in python3 /usr/bin/python3; do
    "$python" -c 'import numpy' 2>/dev/null && return
  done
  return 1
}

# Whether this machine has what the Debian package provides.
is_provided() {
  case $1 in
    gcc) has_program "${CC:-cc}" || [[ -n ${CC:-} ]] ;;
    g++) has_program "${CXX:-c++}" || [[ -n ${CXX:-} ]] ;;
    g++-aarch64-linux-gnu) has_program aarch64-linux-gnu-g++ ;;
    qemu-user) has_program qemu-aarch64 ;;
    ninja-build) has_program ninja ;;
    iproute2) PATH=$PATH:/usr/sbin:/sbin has_program ip ;;
    libopenmpi-dev) has_program mpicxx && { has_library ompi || [[ $(command -v mpicxx) != /usr/bin/* ]] || has_library mpich; } ;;
    openmpi-bin) has_program mpiexec ;;
    libfftw3-dev) [[ -n ${FFTW_ROOT:-} ]] || has_library fftw3 fftw3f ;;
    libfftw3-mpi-dev) [[ -n ${FFTW_ROOT:-} || -e $(pkg-config --variable=includedir fftw3 2>/dev/null)/fftw3-mpi.h ]] ;;
    libhwloc-dev) has_library hwloc ;;
    libhwy-dev) has_library libhwy ;;
    libfmt-dev) has_library fmt ;;
    libcli11-dev) has_library CLI11 ;;
    nlohmann-json3-dev) has_library nlohmann_json ;;
    libtomlplusplus-dev) has_library tomlplusplus ;;
    ocl-icd-opencl-dev) has_library OpenCL ;;
    libvkfft-dev) compgen -G '/usr/include/*vkFFT*' >/dev/null ;;
    pocl-opencl-icd) [[ -e /etc/OpenCL/vendors/pocl.icd ]] ;;
    libclang-rt-dev) compgen -G "$(clang --print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*" >/dev/null ;;
    libgtest-dev) has_library gtest ;;
    libgmock-dev) has_library gmock ;;
    libstarpu-dev) has_library starpu-1.4 || has_library starpu-1.3 ;;
    libhdf5-dev) has_library hdf5-serial || has_library hdf5 ;;
    libsimgrid-dev) has_library simgrid ;;
    gfortran) has_program "${FC:-gfortran}" || [[ -n ${FC:-} ]] ;;
    python3-dev) [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h ]] ;;
    python3-numpy) has_numpy ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) has_program "$1" ;;
  esac
}

# shellcheck disable=SC2034  # The scripts that source this file use them.
{
  build_packages=(gcc g++ make cmake pkg-config libopenmpi-dev openmpi-bin libfftw3-dev libhwloc-dev libhwy-dev
    libfmt-dev libcli11-dev nlohmann-json3-dev libtomlplusplus-dev)
  optional_build_packages=(ninja-build libfftw3-mpi-dev ocl-icd-opencl-dev libvkfft-dev libhdf5-dev libsimgrid-dev
    gfortran)
  test_packages=(libgtest-dev libgmock-dev python3-numpy)
  optional_test_packages=(git iproute2 pocl-opencl-icd python3-dev python3-venv mpb mpb-mpi)
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# can_install [SUDO OPTION]: having sudo is not having the right to use it.
can_install() { has_program apt-get && { ((EUID == 0)) || sudo "$@" true 2>/dev/null; }; }

missing_packages() {
  local package
  for package in "$@"; do is_provided "$package" || echo "$package"; done
}

apt_get() { quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 "$@"; }

install_packages() {
  say "installing with apt-get: $*"
  # A broken third-party repository must not stop the installation.
  apt_get update || true
  apt_get install --yes --no-install-recommends "$@"
}

# Installs those of the Debian packages that are missing. Where it cannot, it lists them and lets CMake
# judge, which may find them in places that the probes do not know.
ensure_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if can_install --prompt="poolfft: password of %p, to install ${missing[*]}: "; then
    install_packages "${missing[@]}" || fail "could not install: ${missing[*]}"
  else
    say "cannot install packages here, and did not find what Debian calls: ${missing[*]}"
    say "docs/building.md tells what each is, and how to build without root"
  fi
}

# The same for packages that the build can do without, and so asks for no password.
try_packages() {
  local missing package
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if can_install --non-interactive && ! install_packages "${missing[@]}"; then
    # One that this distribution lacks must not keep out the others.
    for package in "${missing[@]}"; do apt_get install --yes --no-install-recommends "$package" 2>/dev/null || true; done
  fi
  mapfile -t missing < <(missing_packages "${missing[@]}")
  ((${#missing[@]} == 0)) || say "going on without the optional ${missing[*]}"
}

# ensure_debian_mpi SUFFIX PACKAGE...: installs that MPI beside the default one, which stays the default.
ensure_debian_mpi() {
  local suffix=$1 name value defaults=()
  shift
  # The wrappers may come with the launcher, and so do not show that the headers are there.
  has_program "mpiexec.$suffix" && has_library "${suffix/openmpi/ompi}" && return
  can_install --prompt="poolfft: password of %p, to install $*: " || fail "cannot install packages here, and need: $*"
  mapfile -t defaults < <(update-alternatives --get-selections | awk '$1 ~ /^mpi(run|-.*)?$/ { print $1, $3 }')
  install_packages "$@" || fail "could not install: $*"
  for name in "${defaults[@]}"; do
    read -r name value <<<"$name"
    [[ $(readlink "/etc/alternatives/$name") == "$value" ]] || quietly as_root update-alternatives --set "$name" "$value"
  done
}
