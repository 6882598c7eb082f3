#include "fftw/mpi/host_mpi.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string>

#include "fftw/real_fftw.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

/// As FFTW-MPI sees it. Python loads both out of sight of other libraries.
void* mpi_symbol(const char* name) {
  static void* const fftw_mpi = []() -> void* {
    for (const char* entry : {"fftw_mpi_init", "fftwf_mpi_init"}) {
      Dl_info owner{};
      if (void* const function = loaded_function(entry); function != nullptr && dladdr(function, &owner) != 0)
        return dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }
    return RTLD_DEFAULT;
  }();
  void* const symbol = dlsym(fftw_mpi, name);
  return symbol != nullptr ? symbol : dlsym(RTLD_DEFAULT, name);
}

#define HOST_MPI(name) reinterpret_cast<decltype(&(name))>(mpi_symbol(#name))

MPI_Datatype double_type() {
#ifdef OPEN_MPI
  // MPI_DOUBLE is this variable's address.
  return static_cast<MPI_Datatype>(mpi_symbol("ompi_mpi_double"));
#else
  return MPI_DOUBLE;
#endif
}

std::string host_version() {
  // No MPI's text is longer than MPICH's limit.
  std::string text(std::max(8192, MPI_MAX_LIBRARY_VERSION_STRING), '\0');
  int length = 0;
  const auto get_version = HOST_MPI(MPI_Get_library_version);
  if (get_version == nullptr || get_version(text.data(), &length) != 0) return "of unknown make";
  text.resize(text.find_first_of({",\n\0", 3}));
  std::ranges::replace(text, '\t', ' ');
  return text;
}

bool is_our_mpi(const std::string& version) {
#ifdef OPEN_MPI
  // Its releases share a file name, but poolfft's settings for one need not suit another.
  if (!version.starts_with("Open MPI v" + std::to_string(OMPI_MAJOR_VERSION) + ".")) return false;
#else
  if (version.starts_with("Open MPI")) return false;
#endif
  // Else poolfft would load a second one.
  void* const ours = dlopen(POOLFFT_MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  return ours != nullptr && dlsym(ours, "PMPI_Comm_rank") == mpi_symbol("PMPI_Comm_rank");
}

}  // namespace

HostCommunicator from_fortran(int communicator) {
  // MPICH's are the same in both languages, and its conversion may be only a macro.
  const auto convert = reinterpret_cast<HostCommunicator (*)(int)>(mpi_symbol("MPI_Comm_f2c"));
  return convert != nullptr ? convert(communicator) : static_cast<unsigned>(communicator);
}

bool host_has_our_mpi() {
  static const bool has_ours = [] {
    const std::string version = host_version();
    if (is_our_mpi(version)) return true;
    if (settings().rank == 0) {
      warn("this program's MPI (" + version + ") is not the one that poolfft was built with (" +
           POOLFFT_MPI_LIBRARY + "), so FFTW runs its MPI plans");
    }
    return false;
  }();
  return has_ours;
}

int Communicator::rank() const {
  int rank = 0;
  HOST_MPI(MPI_Comm_rank)(handle_, &rank);
  return rank;
}

int Communicator::size() const {
  int size = 0;
  HOST_MPI(MPI_Comm_size)(handle_, &size);
  return size;
}

std::vector<double> Communicator::all_gather(double value) const {
  std::vector<double> values(size());
  HOST_MPI(MPI_Allgather)(&value, 1, double_type(), values.data(), 1, double_type(), handle_);
  return values;
}

bool Communicator::all_of(bool holds) const { return std::ranges::min(all_gather(holds ? 1 : 0)) == 1; }

std::shared_ptr<void>& Communicator::attachment() const {
  static const int key = [] {
    const auto copy_nothing = [](MPI_Comm, int, void*, void*, void*, int* is_copied) {
      *is_copied = 0;
      return MPI_SUCCESS;
    };
    const auto release = [](MPI_Comm, int, void* value, void*) {
      delete static_cast<std::shared_ptr<void>*>(value);
      return MPI_SUCCESS;
    };
    int made = 0;
    HOST_MPI(MPI_Comm_create_keyval)(copy_nothing, release, &made, nullptr);
    return made;
  }();
  std::shared_ptr<void>* value = nullptr;
  int is_set = 0;
  HOST_MPI(MPI_Comm_get_attr)(handle_, key, &value, &is_set);
  if (is_set == 0) HOST_MPI(MPI_Comm_set_attr)(handle_, key, value = new std::shared_ptr<void>);
  return *value;
}

std::shared_ptr<const Communicator> Communicator::duplicate() const {
  auto copy = std::make_unique<Communicator>(*this);
  HOST_MPI(MPI_Comm_dup)(handle_, &copy->handle_);
  return {copy.release(), [](Communicator* own) {
            int is_finalized = 0;
            HOST_MPI(MPI_Finalized)(&is_finalized);
            if (is_finalized == 0) HOST_MPI(MPI_Comm_free)(&own->handle_);
            delete own;
          }};
}

}  // namespace poolfft::fftw
