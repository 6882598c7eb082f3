// heFFTe's interface, against the sums that define its transforms.
#include <gmock/gmock.h>
#include <heffte.h>
#include <heffte_c.h>

#include <functional>
#include <numbers>

namespace {

using Box = heffte::box3d<>;
using Corner = std::array<int, 3>;
using Complex = std::complex<double>;
using Field = std::function<Complex(const Corner&)>;
using heffte::scale;
using std::numbers::pi;

const Box world{{1, -2, 0}, {6, 2, 3}};

int own_rank() { return heffte::mpi::comm_rank(MPI_COMM_WORLD); }
int ranks() { return heffte::mpi::comm_size(MPI_COMM_WORLD); }

Box brick_of(const Box& whole) {
  return heffte::split_world(whole, heffte::proc_setup_min_surface(whole, ranks()))[own_rank()];
}

/// In another order, for other ranks, and empty where they outnumber the planes.
Box slab_of(const Box& whole) {
  const Box slab = heffte::split_world(whole, {1, 1, ranks()})[(own_rank() + 1) % ranks()];
  return {slab.low, slab.high, Corner{2, 0, 1}};
}

template <class T = Complex>
std::vector<T> values_in(const Box& box, const Field& field) {
  std::vector<T> values;
  for (int offset = 0; offset < box.count(); ++offset) {
    Corner point{};
    for (int place = 0, rest = offset; place < 3; rest /= box.osize(place++))
      point[box.order[place]] =
          box.low[box.order[place]] - world.low[box.order[place]] + rest % box.osize(place);
    if constexpr (std::is_floating_point_v<T>) {
      values.push_back(static_cast<T>(field(point).real()));
    } else {
      values.emplace_back(field(point));
    }
  }
  return values;
}

Complex complex_field(const Corner& point) {
  return std::polar(1.0, 1.0 + point[0] * point[0] + 7 * point[1] * point[2] + point[2]);
}
Complex real_field(const Corner& point) { return complex_field(point).real(); }

/// `term` gets an index, a wavenumber and the length.
Field spectrum_of(const Field& field, double factor, Complex (*term)(double, double, double)) {
  return [=](const Corner& wave) {
    const std::vector<Complex> terms = values_in(world, [&](const Corner& point) {
      Complex product = field(point);
      for (int dimension = 0; dimension < 3; ++dimension)
        product *= term(point[dimension], wave[dimension], world.size[dimension]);
      return product;
    });
    return factor * std::accumulate(terms.begin(), terms.end(), Complex{});
  };
}

Complex fourier(double j, double k, double n) { return std::polar(1.0, -2 * pi * j * k / n); }
Complex cosine(double j, double k, double n) { return 2 * std::cos(pi * (j + 0.5) * k / n); }
Complex sine(double j, double k, double n) { return 2 * std::sin(pi * (j + 0.5) * (k + 1) / n); }

template <class T>
testing::AssertionResult holds(const std::vector<T>& found, const Box& box, const Field& field,
                               std::size_t first = 0) {
  const std::vector<Complex> expected = values_in(box, field);
  const double tolerance = sizeof(std::real(T{})) == 4 ? 1e-5 : 1e-11;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    if (!(std::abs(Complex(found.at(first + index)) - expected[index]) < tolerance))
      return testing::AssertionFailure()
             << "value " << index << " is " << found[first + index] << ", not " << expected[index];
  }
  return testing::AssertionSuccess();
}

TEST(Heffte, ComplexValuesAndRealsGiveTheWholeSpectrum) {
  const Box in = brick_of(world);
  const Box out = slab_of(world);
  const heffte::fft3d<heffte::backend::fftw> fft{in, out, MPI_COMM_WORLD};
  const auto single = fft.forward(values_in<float>(in, real_field), scale::symmetric);
  EXPECT_TRUE(holds(single, out, spectrum_of(real_field, 1 / std::sqrt(120.0), fourier)));
  EXPECT_TRUE(holds(fft.backward_real(single, scale::symmetric), in, real_field));

  const auto spectrum = fft.forward(values_in(in, complex_field));
  EXPECT_TRUE(holds(spectrum, out, spectrum_of(complex_field, 1, fourier)));
  EXPECT_TRUE(holds(fft.backward(spectrum, scale::full), in, complex_field));
  EXPECT_TRUE(holds(fft.backward_real(spectrum, scale::full), in, real_field));
  EXPECT_TRUE(holds(fft.forward(values_in<double>(in, real_field), scale::full), out,
                    spectrum_of(real_field, 1.0 / 120, fourier)));
}

TEST(Heffte, RealsGiveHalfOfItAlongAnyDimension) {
  for (const int dimension : {0, 1, 2}) {
    const Box in = brick_of(world);
    const Box out = slab_of(world.r2c(dimension));
    const auto fft = heffte::make_fft3d_r2c<heffte::backend::fftw>(in, out, dimension, MPI_COMM_WORLD);
    const auto spectrum = fft.forward(values_in<double>(in, real_field));
    EXPECT_TRUE(holds(spectrum, out, spectrum_of(real_field, 1, fourier)));
    EXPECT_TRUE(holds(fft.backward(spectrum, scale::full), in, real_field));
  }
}

TEST(Heffte, CosinesAndSinesAreOfTypeTwo) {
  const Box in = brick_of(world);
  const Box out = slab_of(world);
  const heffte::rtransform<heffte::backend::fftw_cos> cosines{in, out, MPI_COMM_WORLD};
  const heffte::rtransform<heffte::backend::fftw_sin> sines{in, out, MPI_COMM_WORLD};
  const std::vector<double> field = values_in<double>(in, real_field);
  EXPECT_TRUE(holds(cosines.forward(field), out, spectrum_of(real_field, 1, cosine)));
  EXPECT_TRUE(holds(sines.forward(field), out, spectrum_of(real_field, 1, sine)));
  EXPECT_TRUE(holds(sines.backward(sines.forward(field), scale::full), in, real_field));
}

TEST(Heffte, BatchesWorkInPlace) {
  const Box in = brick_of(world);
  const Box out = slab_of(world);
  const heffte::fft3d<heffte::backend::stock> fft{in, out, MPI_COMM_WORLD};
  std::vector<Complex> fields = values_in(in, complex_field);
  std::ranges::copy(values_in(in, real_field), std::back_inserter(fields));
  fields.resize(2 * std::max(fft.size_inbox(), fft.size_outbox()));
  std::vector<Complex> workspace(2 * fft.size_workspace());
  fft.forward(2, fields.data(), fields.data(), workspace.data());
  EXPECT_TRUE(holds(fields, out, spectrum_of(complex_field, 1, fourier)));
  EXPECT_TRUE(holds(fields, out, spectrum_of(real_field, 1, fourier), out.count()));
}

TEST(Heffte, TheCFunctionsAgree) {
  const Box in = brick_of(world);
  const Box out = slab_of(world.r2c(1));
  heffte_plan plan = nullptr;
  const auto create = [&](int backend, int dimension) {
    return heffte_plan_create_r2c(backend, in.low.data(), in.high.data(), nullptr, out.low.data(),
                                  out.high.data(), out.order.data(), dimension, MPI_COMM_WORLD, nullptr,
                                  &plan);
  };
  EXPECT_EQ(create(99, 1), 1);
  EXPECT_EQ(create(Heffte_BACKEND_FFTW, 0), 2);
  ASSERT_EQ(create(Heffte_BACKEND_FFTW, 1), Heffte_SUCCESS);
  std::vector<std::complex<float>> spectrum(heffte_size_outbox(plan));
  heffte_forward_s2c(plan, values_in<float>(in, real_field).data(), spectrum.data(), Heffte_SCALE_FULL);
  EXPECT_TRUE(holds(spectrum, out, spectrum_of(real_field, 1.0 / 120, fourier)));
  std::vector<float> field(heffte_size_inbox(plan));
  heffte_backward_c2s_buffered(plan, spectrum.data(), field.data(), nullptr, Heffte_SCALE_NONE);
  EXPECT_TRUE(holds(field, in, real_field));
  heffte_plan_destroy(plan);
}

TEST(Heffte, AllRanksHearOfAMistake) {
  const auto message_of = [](const std::function<void()>& call) -> std::string {
    try {
      call();
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  };
  using Fft = heffte::fft3d<heffte::backend::fftw>;
  const Box in = brick_of(world);
  const Box twisted{in.low, in.high, Corner{0, own_rank() == 0 ? 0 : 1, 2}};
  EXPECT_THAT(message_of([&] { Fft(in, twisted, MPI_COMM_WORLD); }),
              testing::HasSubstr("the order of a box"));
  const std::vector<double> values(in.count() - (own_rank() == 0 ? 1 : 0));
  EXPECT_THAT(message_of([&] { Fft(in, in, MPI_COMM_WORLD).forward(values); }),
              testing::HasSubstr("smaller than its box"));
  EXPECT_THAT(message_of([] { heffte::proc_setup_min_surface(world, 7); }), testing::HasSubstr("7 ranks"));
}

TEST(Heffte, WorldsSplitEvenly) {
  EXPECT_EQ(heffte::make_procgrid(12), (std::array{3, 4}));
  EXPECT_EQ(heffte::proc_setup_min_surface(Box{{0, 0, 0}, {39, 19, 9}}, 8), (Corner{4, 2, 1}));
  const std::vector<Box> boxes = heffte::split_world(world, {2, 2, 1});
  EXPECT_EQ(boxes[1], (Box{{4, -2, 0}, {6, 0, 3}}));
  EXPECT_EQ(boxes[2], (Box{{1, 1, 0}, {3, 2, 3}}));
}

#ifdef Heffte_ENABLE_CUDA

using heffte::gpu::transfer;

TEST(CudaHeffte, VectorsOnTheDeviceGiveAllSpectra) {
  const Box in = brick_of(world);
  const Box out = slab_of(world);
  const heffte::fft3d<heffte::backend::cufft> fft{in, out, MPI_COMM_WORLD};
  const auto spectrum = fft.forward(transfer::load(values_in(in, complex_field)));
  EXPECT_TRUE(holds(transfer::unload(spectrum), out, spectrum_of(complex_field, 1, fourier)));
  EXPECT_TRUE(holds(transfer::unload(fft.backward(spectrum, scale::full)), in, complex_field));

  const auto reals = transfer::load(values_in<float>(in, real_field));
  const auto whole = fft.forward(reals, scale::full);
  EXPECT_TRUE(holds(transfer::unload(whole), out, spectrum_of(real_field, 1.0 / 120, fourier)));
  EXPECT_TRUE(holds(transfer::unload(fft.backward_real(whole)), in, real_field));

  for (const int dimension : {0, 1, 2}) {
    const Box half = slab_of(world.r2c(dimension));
    const heffte::fft3d_r2c<heffte::backend::cufft> halving{in, half, dimension, MPI_COMM_WORLD};
    const auto halved = halving.forward(reals, scale::full);
    EXPECT_TRUE(holds(transfer::unload(halved), half, spectrum_of(real_field, 1.0 / 120, fourier)));
    EXPECT_TRUE(holds(transfer::unload(halving.backward(halved)), in, real_field));
  }

  const heffte::rtransform<heffte::backend::cufft_cos> cosines{in, out, MPI_COMM_WORLD};
  const heffte::rtransform<heffte::backend::cufft_sin> sines{in, out, MPI_COMM_WORLD};
  const auto field = transfer::load(values_in<double>(in, real_field));
  EXPECT_TRUE(holds(transfer::unload(cosines.forward(field)), out, spectrum_of(real_field, 1, cosine)));
  EXPECT_TRUE(holds(transfer::unload(sines.forward(field)), out, spectrum_of(real_field, 1, sine)));
  EXPECT_TRUE(holds(transfer::unload(sines.backward(sines.forward(field), scale::full)), in, real_field));
}

TEST(CudaHeffte, BatchesWorkInPlaceOnAStream) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const Box in = brick_of(world);
  const Box out = slab_of(world);
  const heffte::fft3d<heffte::backend::cufft> fft{stream, in, out, MPI_COMM_WORLD};
  const auto check = [&](auto values) {
    const std::size_t bytes = values.size() * sizeof values[0];
    heffte::gpu::vector<Complex> fields(2 * std::max(in.count(), out.count()));
    auto* const first = reinterpret_cast<decltype(values.data())>(fields.data());
    for (auto* const field : {first, first + in.count()})
      EXPECT_EQ(cudaMemcpyAsync(field, values.data(), bytes, cudaMemcpyHostToDevice, stream), cudaSuccess);
    fft.forward(2, first, fields.data());
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    for (const int field : {0, 1})
      EXPECT_TRUE(
          holds(transfer::unload(fields), out, spectrum_of(real_field, 1, fourier), field * out.count()));
  };
  check(values_in(in, real_field));
  check(values_in<double>(in, real_field));
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

#endif

}  // namespace
