// The one kernel that we write ourselves: a strided copy that can scale, conjugate, drop or make imaginary
// parts, and add to or multiply what is there. This text compiles as CUDA, as OpenCL C with `Scalar` and its
// unsigned twin `Bits` defined, and as C++.
#ifndef POOLFFT_MOVE_KERNEL_H
#define POOLFFT_MOVE_KERNEL_H

#define POOLFFT_MOVE_GROUP_BITS 8
#define POOLFFT_MOVE_GROUP_SIZE (1 << POOLFFT_MOVE_GROUP_BITS)

/// A thread moves one element, and a group of threads one tile. Axis 2 varies fastest.
struct MoveGrid {
  long shape[3];
  long from_strides[3];  // In scalars, as are the next.
  long to_strides[3];
  unsigned tile_bits[3];  // The logarithms of a tile's extents.
  unsigned tiles[3];
  int reads_imaginary;
  int writes_imaginary;
  int adds;
  int multiplies;
  int is_plain_copy;
};

#if defined(__OPENCL_VERSION__)
#define POOLFFT_MOVE_FUNCTION
#define POOLFFT_MOVE_MEMORY __global
#elif defined(__CUDACC__)
#define POOLFFT_MOVE_FUNCTION         \
  template <class Scalar, class Bits> \
  __device__
#define POOLFFT_MOVE_MEMORY
#else
#define POOLFFT_MOVE_FUNCTION template <class Scalar, class Bits>
#define POOLFFT_MOVE_MEMORY
#endif

/// Goes by scalars, since the host's arrays need not be aligned to whole complex values.
POOLFFT_MOVE_FUNCTION void move_element(POOLFFT_MOVE_MEMORY const Scalar* from,
                                        POOLFFT_MOVE_MEMORY Scalar* to, const struct MoveGrid* grid,
                                        Scalar real_factor, Scalar imaginary_factor, unsigned group,
                                        unsigned thread) {
  const unsigned x_bits = grid->tile_bits[2];
  const unsigned y_bits = grid->tile_bits[1];
  const unsigned row = group / grid->tiles[2];
  const long x = ((long)(group % grid->tiles[2]) << x_bits) + (thread & ((1U << x_bits) - 1));
  const long y = ((long)(row % grid->tiles[1]) << y_bits) + ((thread >> x_bits) & ((1U << y_bits) - 1));
  const long z = ((long)(row / grid->tiles[1]) << grid->tile_bits[0]) + (thread >> (x_bits + y_bits));
  if (z >= grid->shape[0] || y >= grid->shape[1] || x >= grid->shape[2]) return;

  from += z * grid->from_strides[0] + y * grid->from_strides[1] + x * grid->from_strides[2];
  to += z * grid->to_strides[0] + y * grid->to_strides[1] + x * grid->to_strides[2];
  if (grid->is_plain_copy) {
    // As integers, since even a product with 1 changes some bits. Doubles can then move as pairs of floats.
    POOLFFT_MOVE_MEMORY const Bits* from_bits = (POOLFFT_MOVE_MEMORY const Bits*)from;
    POOLFFT_MOVE_MEMORY Bits* to_bits = (POOLFFT_MOVE_MEMORY Bits*)to;
    const Bits first = from_bits[0];
    const Bits second = grid->reads_imaginary ? from_bits[1] : 0;
    to_bits[0] = first;
    if (grid->writes_imaginary) to_bits[1] = second;
    return;
  }
  if (grid->multiplies && grid->reads_imaginary) {
    const Scalar old_real = to[0];
    to[0] = old_real * from[0] - to[1] * from[1];
    to[1] = old_real * from[1] + to[1] * from[0];
    return;
  }
  if (grid->multiplies) {
    to[0] *= from[0];
    if (grid->writes_imaginary) to[1] *= from[0];
    return;
  }
  const Scalar real = from[0] * real_factor;
  const Scalar imaginary = grid->reads_imaginary ? from[1] * imaginary_factor : 0;
  to[0] = grid->adds ? to[0] + real : real;
  if (grid->writes_imaginary) to[1] = grid->adds ? to[1] + imaginary : imaginary;
}

#endif
