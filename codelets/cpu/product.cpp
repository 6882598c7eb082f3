#include "codelets/cpu/product.hpp"

namespace poolfft::codelets {
namespace {

/// By parts, since std::complex's operator recovers infinities, which keeps it from being vectorised.
template <class Scalar>
void multiply_row(const tasks::Product& product, Scalar* values, const Scalar* factors, Index step,
                  Index length) {
  if (product.factors_are_complex) {
    for (Index x = 0; x < length; ++x) {
      const Scalar real = values[2 * x];
      const Scalar imaginary = values[2 * x + 1];
      values[2 * x] = real * factors[x * step] - imaginary * factors[x * step + 1];
      values[2 * x + 1] = real * factors[x * step + 1] + imaginary * factors[x * step];
    }
  } else if (product.values_are_complex) {
    for (Index x = 0; x < length; ++x) {
      values[2 * x] *= factors[x * step];
      values[2 * x + 1] *= factors[x * step];
    }
  } else {
    for (Index x = 0; x < length; ++x) values[x] *= factors[x * step];
  }
}

template <class Scalar>
void multiply_rows(const tasks::Product& product, const tasks::Block& values, const tasks::Block& factors) {
  const Box& box = values.box;
  for (Index z = box.start[0]; z < box.end(0); ++z) {
    for (Index y = box.start[1]; y < box.end(1); ++y) {
      const Index3 first{z, y, box.start[2]};
      multiply_row(product, reinterpret_cast<Scalar*>(values.at(first)),
                   reinterpret_cast<const Scalar*>(factors.at(first)),
                   factors.strides[2] / Index{sizeof(Scalar)}, box.shape[2]);
    }
  }
}

}  // namespace

void multiply(const tasks::Product& product, const tasks::Block& values, const tasks::Block& factors) {
  product.precision == tasks::Precision::float32 ? multiply_rows<float>(product, values, factors)
                                                 : multiply_rows<double>(product, values, factors);
}

}  // namespace poolfft::codelets
