// What the templates and the C functions call in libpoolfft_heffte. Not for programs.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>

#include "heffte_geometry.h"

namespace heffte {

enum class scale { none, full, symmetric };

namespace detail {

enum class kind { fourier, cosine, sine, cosine1, sine1 };

struct problem {
  box3d<long long> input;
  box3d<long long> output;
  kind transform;
  /// Whether the output is half of the spectrum of reals, and along which dimension.
  bool is_halved;
  int halved_dimension;
  /// Null for arrays on the host. It works in the order of a stream, and gives null where it cannot.
  std::shared_ptr<void> (*copy_on_device)(const void* array, std::size_t bytes, void* stream);
  void* stream;
};

struct call {
  bool is_backward;
  bool is_single;
  /// The input of a forward call, or the output of a backward one.
  bool has_reals;
  int count;
  const void* from;
  void* to;
  scale scaling;
};

/// All is collective, and throws the same std::runtime_error on all ranks.
class __attribute__((visibility("default"))) transform {
 public:
  transform(const problem& given, MPI_Comm communicator);
  transform(transform&& other) noexcept;
  transform& operator=(transform&& other) noexcept;
  ~transform();

  void run(const call& given) const;
  std::size_t workspace_size() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace detail
}  // namespace heffte
