#include "fft3d/graph/multiplication.hpp"

#include "codelets/cpu/product.hpp"

namespace poolfft::detail {
namespace {

/// Carries them in the place of a function, and is never called.
struct UnboundFactors {
  Factors factors;

  void operator()(const Tile& /*tile*/, const TileMemory* /*arrays*/, double* /*results*/) const {}
};

void check_device(int error) {
  if (error != 0) throw Error(ErrorKind::failure, codelets::take_device_error());
}

/// Leaves the copy in memory that this thread's next one reuses.
tasks::Block fetched(codelets::Device& device, const tasks::Block& factors, Index element_bytes) {
  thread_local std::vector<std::byte> memory;
  memory.resize(factors.box.size() * element_bytes);
  const tasks::Block copy{factors.box, memory.data(),
                          tasks::dense_strides_in(tasks::row_major, factors.box.shape, element_bytes)};
  check_device(device.copy(factors, copy, element_bytes));
  return copy;
}

}  // namespace

ErasedFunction multiplication_by(const Factors& factors) { return {UnboundFactors{factors}}; }

const Factors* factors_of(const ErasedFunction& function) {
  const auto* const unbound = function.on_host.target<UnboundFactors>();
  return unbound != nullptr ? &unbound->factors : nullptr;
}

Multiplication bind_factors(const Factors& factors, const Blueprint& plan,
                            const codelets::Device* arrays_device) {
  const int rank = plan.rank();
  const Index scalar_bytes = tasks::Operation{plan.problem.precision}.scalar_bytes();
  const tasks::Product product{
      plan.problem.precision, plan.problem.output.element_bytes > scalar_bytes,
      factors.type == ElementType::complex64 || factors.type == ElementType::complex128};
  const bool are_single = factors.type == ElementType::float32 || factors.type == ElementType::complex64;
  if (are_single != (scalar_bytes == 4) || (product.factors_are_complex && !product.values_are_complex))
    throw Error(ErrorKind::argument, "the factors must have the spectrum's type, or that of its real part");

  tasks::Side side = plan.problem.output;
  side.element_bytes = product.factors_are_complex ? 2 * scalar_bytes : scalar_bytes;
  if (factors.strides) side.strides[rank] = *factors.strides;
  check_operand(side, "factors' output", rank, factors.operand, scalar_bytes, false);
  const runtime::Argument array = runtime::Argument::of(side, rank, factors.operand.data, false);
  const tasks::Block all{side.boxes[rank], array.data, side.byte_strides(rank), array.device != nullptr};

  Multiplication bound{{}, array, {side, rank, factors.operand.data}};
  bound.function.on_host = [product, all, device = array.device, bytes = side.element_bytes](
                               const Box& tile, tasks::View spectrum, double*, void*) {
    codelets::multiply(product, spectrum[0],
                       device ? fetched(*device, all.within(tile), bytes) : all.within(tile));
  };
  if (array.device == nullptr || array.device.get() != arrays_device) return bound;
  bound.function.on_device = [product, all, device = array.device](const Box& tile, tasks::View spectrum,
                                                                   double*, void* stream) {
    check_device(device->multiply(product, spectrum[0], all.within(tile), stream));
  };
  return bound;
}

}  // namespace poolfft::detail
