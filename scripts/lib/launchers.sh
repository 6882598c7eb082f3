# shellcheck shell=bash
# shellcheck disable=SC2154  # $dependencies comes from common.sh.
# Other MPIs and launchers for the tests. None becomes the machine's default, and none brings a service.

openmpi5_prefix=$dependencies/openmpi5
slurm_prefix=$dependencies/slurm

ensure_openmpi5() {
  [[ -e $openmpi5_prefix/.complete ]] && return
  local conda
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $conda ]] || fail "Open MPI 5 comes from conda-forge, which needs micromamba, mamba or conda on the path"
  say "installing conda-forge's Open MPI 5 into $openmpi5_prefix"
  rm -rf "$openmpi5_prefix"
  quietly "$conda" create --yes --prefix "$openmpi5_prefix" --override-channels --channel conda-forge 'openmpi=5.*=h*' ||
    fail "could not install Open MPI 5"
  touch "$openmpi5_prefix/.complete"
}

# Unpacks Slurm, MUNGE and the libraries that they lack. Installing them would add users, a key and services.
ensure_slurm() {
  [[ -e $slurm_prefix/.complete ]] && return
  has_program apt-get || fail "Slurm comes from Debian's packages, which needs apt-get"
  local wanted=(munge slurm-client slurm-wlm-basic-plugins slurmctld slurmd) packages package program
  say "unpacking Slurm and MUNGE into $slurm_prefix"
  if can_install --non-interactive; then apt_get update || true; fi
  mapfile -t packages < <(apt-get install --simulate --no-install-recommends "${wanted[@]}" | awk '$1 == "Inst" { print $2 }')
  rm -rf "$slurm_prefix"
  mkdir -p "$slurm_prefix/packages"
  (cd "$slurm_prefix/packages" && quietly apt-get -o "APT::Sandbox::User=$(id -un)" download "${wanted[@]}" "${packages[@]}") ||
    fail "could not fetch Slurm"
  for package in "$slurm_prefix"/packages/*.deb; do dpkg-deb --extract "$package" "$slurm_prefix"; done
  rm -r "$slurm_prefix/packages"
  # The packages leave these names to update-alternatives.
  for program in "$slurm_prefix"/usr/sbin/*-wlm; do
    [[ ! -e $program ]] || ln -sf "$(basename "$program")" "${program%-wlm}"
  done
  touch "$slurm_prefix/.complete"
}

# use_mpi FOLDER SUFFIX: adds the wrappers and the launcher of one MPI to `settings`.
use_mpi() {
  [[ -x $1/mpicxx$2 ]] || fail "no $1/mpicxx$2. For the default MPI, use neither --mpi nor --launcher"
  settings+=("MPI_C_COMPILER=$1/mpicc$2" "MPI_CXX_COMPILER=$1/mpicxx$2" "MPIEXEC_EXECUTABLE=$1/mpiexec$2")
}

use_mpich() {
  ensure_debian_mpi mpich mpich libmpich-dev
  use_mpi /usr/bin .mpich
}

# use_launcher NAME: installs what it needs, and adds its CMake settings to `settings`.
use_launcher() {
  case $1 in
    openmpi | ucx | slurm)
      ensure_debian_mpi openmpi openmpi-bin libopenmpi-dev
      use_mpi /usr/bin .openmpi
      ;;
    mpich | slurm-mpich) use_mpich ;;
    openmpi5)
      ensure_openmpi5
      use_mpi "$openmpi5_prefix/bin" ''
      ;;
  esac
  case $1 in
    ucx) settings+=(POOLFFT_TEST_LAUNCHER=ucx) ;;
    slurm*) settings+=(POOLFFT_TEST_LAUNCHER=srun) ;;
    *) settings+=(POOLFFT_TEST_LAUNCHER=mpiexec) ;;
  esac
}
