// Wisdom is found by the text of its keys, so a plan that words its key otherwise has lost its wisdom.
#include <regex>

#include <poolfft/poolfft.hpp>

#include "../tuning/wisdom_folder.hpp"
#include "samples.hpp"

namespace poolfft {
namespace {

constexpr Index3 shape{8, 12, 16};

class WisdomVersion1 : public testing::Test, protected WisdomFolder {
 protected:
  /// The sample, as if it had been made on this machine.
  WisdomVersion1() {
    learn();
    const std::string own = line_of("machine");
    std::string text = sample("version-1/wisdom.txt");
    const std::string samples = "machine Sample CPU, AVX2, L2 1.0 MiB, L3 32.0 MiB\n";
    while (text.find(samples) != std::string::npos) text = with(text, samples, own);
    write(text);
  }

  void learn() const {
    tune(Runtime{{.workers = 1, .wisdom = path()}}, ElementType::float32, {2, 2, 2},
         {.tuning_seconds = ample_seconds});
  }

  [[nodiscard]] std::string line_of(const std::string& name) const {
    const std::string text = read();
    const std::size_t start = text.rfind("\n" + name + " ") + 1;
    return text.substr(start, text.find('\n', start) + 1 - start);
  }

  [[nodiscard]] std::string choice(ElementType type, const PlanOptions& plan, int ranks = 1,
                                   RuntimeOptions runtime = {}) const {
    runtime.workers = 1;
    runtime.wisdom = path();
    return describe(type, shape, plan, {.ranks = ranks, .runtime = runtime}).wisdom;
  }
};

TEST_F(WisdomVersion1, EveryEntryFindsItsPlan) {
  using enum ElementType;
  EXPECT_EQ(choice(complex128, {}), "grid=auto waves=auto block=8 grain=128KiB fusion=unfused codelet=fftw");
  EXPECT_EQ(choice(complex128, {.grain = 5, .fusion = Fusion::fused, .waves = 2}),
            "grid=auto waves=auto block=16 grain=auto fusion=auto codelet=auto");
  EXPECT_EQ(choice(float32, {.real_axis = 1, .padded_shape = {16, 12, 16}}),
            "grid=auto waves=auto block=32 grain=auto fusion=fused codelet=auto");
  EXPECT_EQ(
      choice(float64, {.kinds = {AxisKind::dct2, AxisKind::dst1, AxisKind::periodic}, .modes = {0, 0, 8}}),
      "grid=auto waves=auto block=64 grain=auto fusion=auto codelet=auto");
  EXPECT_EQ(choice(complex64, {.input = Box{.shape = shape}, .input_strides = {1, 8, 96}}),
            "grid=auto waves=auto block=auto grain=2048KiB fusion=auto codelet=auto");
  EXPECT_EQ(
      choice(complex128, {.decomposition = Decomposition::pencils, .free_output = true, .resilient = true}, 4,
             {.policy = "owner", .inject = "slow:rank=1,factor=4", .ranks_per_node = 2}),
      "grid=2x2 waves=16 block=auto grain=auto fusion=auto codelet=auto");
}

TEST_F(WisdomVersion1, AMachineIsStillWordedAlike) {
  const std::string text = line_of("machine");
  EXPECT_TRUE(std::regex_match(text, std::regex{R"(machine .*, [\w-]+, L2 [\d.]+ \w+, L3 [\d.]+ \w+\n)"}))
      << text;
}

TEST_F(WisdomVersion1, AWriterKeepsEveryLine) {
  const std::string before = read();
  learn();
  EXPECT_EQ(read().substr(0, before.size()), before);
  EXPECT_GT(read().size(), before.size());
}

}  // namespace
}  // namespace poolfft
