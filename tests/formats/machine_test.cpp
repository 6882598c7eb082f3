#include "bench/model/machine.hpp"

#include <algorithm>
#include <sstream>

#include "samples.hpp"

namespace poolfft::model {
namespace {

void expect_same(const Processor& read, const Processor& expected) {
  for (const auto field : {&Processor::peak, &Processor::memory_rate, &Processor::cache_bytes,
                           &Processor::memory_bytes, &Processor::efficiency, &Processor::strided_rate,
                           &Processor::cache_rate, &Processor::core_cache_bytes})
    EXPECT_DOUBLE_EQ(read.*field, expected.*field);
}

TEST(MachineVersion1, IsReadWhole) {
  const Machine machine = parse_machine(sample("version-1/machine.toml"), "m");
  EXPECT_EQ(machine.name, "Sample");
  EXPECT_EQ(machine.year, 2024);
  EXPECT_EQ(machine.nodes, 1024);
  EXPECT_EQ(machine.cores, 112);
  expect_same(machine.cpu, {7.17e12, 614e9, 210e6, 512e9, 0.3, 400e9, 2e12, 2e6});
  EXPECT_DOUBLE_EQ(machine.task_seconds, 3e-6);
  EXPECT_EQ(machine.gpus, 4);
  expect_same(machine.gpu, {34e12, 3.35e12, 50e6, 80e9, 0.2, 2.5e12, 5.5e12, 0});
  EXPECT_EQ(machine.bus_rate, 64e9);
  EXPECT_EQ(machine.network, Network::torus);
  EXPECT_EQ(machine.link_rate, 200e9);
  EXPECT_DOUBLE_EQ(machine.link_latency, 1.5e-6);
}

TEST(MachineVersion1, EveryLineIsStillWritten) {
  std::istringstream lines{sample("version-1/machine.toml")};
  // TOML has two kinds of quotes.
  std::string written = to_toml(parse_machine(lines.str(), "m"));
  std::ranges::replace(written, '\'', '"');
  for (std::string line; std::getline(lines, line);)
    EXPECT_NE(written.find(line + "\n"), std::string::npos) << line;
}

TEST(MachineVersions, ANewerOneIsRefusedBeforeItsKeys) {
  const std::string newer = with(sample("version-1/machine.toml"), "version = 1", "version = 2\nracks = 8");
  EXPECT_EQ(
      refusal_of([&] { parse_machine(newer, "m"); }),
      "m:2: has version 2, which needs a newer poolfft; this one reads poolfft-machine up to version 1");
}

}  // namespace
}  // namespace poolfft::model
