#include "c/arguments.hpp"
#include "c/errors.hpp"
#include "c/handles.hpp"

using namespace poolfft;
using namespace poolfft::c;

const char* poolfft_version() {
  return value_of([] {
    static const std::string text = version();
    return text.c_str();
  });
}

poolfft_status poolfft_runtime_create(poolfft_runtime** runtime, MPI_Comm communicator,
                                      const poolfft_runtime_options* options) {
  return create(runtime, [&] { return Runtime{communicator, translate(options)}; });
}

poolfft_status poolfft_runtime_create_fortran(poolfft_runtime** runtime, int communicator,
                                              const poolfft_runtime_options* options) {
  return create(runtime, [&] {
    return Runtime{detail::communicator_from_fortran(communicator), translate(options)};
  });
}

poolfft_status poolfft_runtime_create_alone(poolfft_runtime** runtime,
                                            const poolfft_runtime_options* options) {
  return create(runtime, [&] { return Runtime{translate(options)}; });
}

void poolfft_runtime_destroy(poolfft_runtime* runtime) { delete runtime; }

int poolfft_runtime_rank(const poolfft_runtime* runtime) {
  return value_of([&] { return given(runtime, "the runtime").runtime.rank(); });
}

int poolfft_runtime_ranks(const poolfft_runtime* runtime) {
  return value_of([&] { return given(runtime, "the runtime").runtime.ranks(); });
}

int poolfft_runtime_workers(const poolfft_runtime* runtime) {
  return value_of([&] { return given(runtime, "the runtime").runtime.workers(); });
}
