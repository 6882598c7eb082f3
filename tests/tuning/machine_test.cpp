#include "bench/model/machine.hpp"

#include "../fft3d/trial.hpp"
#include "bench/model/projection.hpp"
#include "bench/model/quantity.hpp"

namespace poolfft::model {
namespace {

const std::string sample = R"(version = 1
nodes = 8
[cpu]
cores = 4
peak = "100 GF/s"
memory_rate = "20 GB/s"
cache = "8 MiB"
[network]
kind = "full-bisection"
link_rate = "1.5GB/s"
latency = "2 us"
)";

std::string changed(const std::string& from, const std::string& to) {
  return std::string{sample}.replace(sample.find(from), from.size(), to);
}

testing::AssertionResult refuses_change(const std::string& from, const std::string& to,
                                        const std::string& mention) {
  return refuses(
      ErrorKind::argument, [&] { parse_machine(changed(from, to), "m.toml"); }, mention);
}

TEST(Machine, AmountsComeInPlainUnits) {
  const Machine machine = parse_machine(sample, "folder/mine.toml");
  EXPECT_EQ(machine.name, "mine");
  EXPECT_EQ(machine.cpu.cache_bytes, 8 << 20);
  EXPECT_EQ(machine.link_rate, 1.5e9);
  EXPECT_DOUBLE_EQ(machine.link_latency, 2e-6);
  EXPECT_EQ(machine.network, Network::fat_tree);
  EXPECT_EQ(quantity(999.7e9, "B"), "1 TB");
}

TEST(Machine, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(parse_machine(changed("full-bisection", "Torus"), "m").network, Network::torus);
  EXPECT_EQ(parse_machine(changed("20 GB", "20\u00a0GB"), "m").cpu.memory_rate, 20e9);
  EXPECT_EQ(parse_machine(changed("nodes", "name = ''\nnodes"), "m").name, "m");
}

TEST(Machine, MistakesAreNamedWithTheirLine) {
  EXPECT_TRUE(refuses_change("version = 1", "version = '1'", "without quotes"));
  EXPECT_TRUE(refuses_change("nodes = 8", "nodes = '8'", "without quotes"));
  for (const char* start : {"", "format = 1", "version = 0", "version = 1.5", "format = 'x'\nversion = 1"})
    EXPECT_TRUE(refuses_change("version = 1", start, "m.toml:1: the file must begin with")) << start;
  EXPECT_TRUE(refuses_change("cores", "cpus", "m.toml:4: cpu.cpus is unknown"));
  EXPECT_TRUE(refuses_change("nodes = 8", "nodes = 2.5", "m.toml:2: nodes must be a whole number"));
  EXPECT_TRUE(refuses_change("kind = \"full-bisection\"\n", "", "network.kind is missing"));
  EXPECT_TRUE(refuses_change("[cpu]", "[cpu", "m.toml:3: "));
  for (const char* rate :
       {"20", "\"20 Gb/s\"", "\"-20 GB/s\"", "\"nan GB/s\"", "\"2,5 GB/s\"", "\"2000 mB/s\""})
    EXPECT_TRUE(refuses_change("\"20 GB/s\"", rate, "m.toml:6: cpu.memory_rate must be")) << rate;
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [] { read_machine("hoper"); }, "hopper, keeneland"));
}

TEST(Machine, ItsTextReadsBack) {
  Machine machine = read_machine("h100-cluster");
  machine.name = "a \"quoted\" name";
  machine.cpu.strided_rate = 3e11;
  const Machine again = parse_machine(to_toml(machine), "again");
  EXPECT_EQ(again.name, machine.name);
  EXPECT_EQ(again.cpu.strided_rate, 3e11);
  EXPECT_EQ(again.bus_rate, 64e9);
  EXPECT_EQ(again.peer_rate, 450e9);
  EXPECT_EQ(to_toml(again), to_toml(machine));
}

TEST(Machine, TenYearsTurnThoseOf2010IntoThoseOf2020) {
  const auto expect_near = [](const Processor& projection, const Processor& shipped) {
    EXPECT_NEAR(projection.peak / shipped.peak, 1, 0.02);
    EXPECT_NEAR(projection.memory_rate / shipped.memory_rate, 1, 0.05);
    EXPECT_NEAR(projection.cache_bytes / shipped.cache_bytes, 1, 1e-9);
  };
  const Machine hopper = projected(read_machine("hopper"), 2020);
  expect_near(hopper.cpu, read_machine("cpu-2020").cpu);
  expect_near(projected(read_machine("keeneland"), 2020).gpu, read_machine("gpu-2020").gpu);
  EXPECT_NEAR(hopper.link_rate, 218e9, 1e9);
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [] { projected(parse_machine(sample, "m"), 2030); }, "no year"));
}

}  // namespace
}  // namespace poolfft::model
