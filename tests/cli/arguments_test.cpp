#include "cli/arguments.hpp"

#include <gtest/gtest.h>

#include <iterator>
#include <sstream>

#include <poolfft/error.hpp>

#include "cli/launcher.hpp"
#include "cli/runtime_flags.hpp"

namespace poolfft::cli {
namespace {

template <class Expected>
Expected parse(const std::string& line) {
  std::istringstream words{line};
  return std::get<Expected>(parse_arguments({std::istream_iterator<std::string>{words}, {}}));
}

TEST(Arguments, NoneIsTheDemoOnAllDevices) {
  EXPECT_EQ(parse<DemoRequest>("").runtime.devices, "all");
  // Unset flags must leave room for the variables.
  EXPECT_TRUE(parse<DemoRequest>("").runtime.flags.empty());
}

TEST(Arguments, RuntimeFlagsGoBeforeOrAfterTheCommand) {
  for (const RuntimeFlag& flag : runtime_flags) {
    if (*flag.value == '\0') continue;
    const std::string name = flag.name;
    const std::map<std::string, std::string> expected{{name, "value"}};
    EXPECT_EQ(parse<InfoRequest>("--" + name + " value info").runtime.flags, expected);
    EXPECT_EQ(parse<TransformRequest>("transform a --" + name + "=value b").runtime.flags, expected);
  }
  EXPECT_EQ(parse<InfoRequest>("--workers 1 info --workers 2").runtime.flags.at("workers"), "2");
}

TEST(Arguments, ASwitchTakesNoWordButMayBeTurnedOff) {
  EXPECT_EQ(parse<TransformRequest>("transform --resilient a b").runtime.flags.at("resilient"), "1");
  EXPECT_EQ(parse<InfoRequest>("--resilient info --resilient=0").runtime.flags.at("resilient"), "0");
}

TEST(Arguments, BenchRunsComplexInPlaceAndRealOutOfPlace) {
  EXPECT_TRUE(parse<BenchRequest>("bench").problems.at(0).in_place);
  EXPECT_FALSE(parse<BenchRequest>("bench --real").problems.at(0).in_place);
  EXPECT_TRUE(parse<BenchRequest>("bench --real --in-place").problems.at(0).in_place);
  EXPECT_FALSE(parse<BenchRequest>("bench --out-of-place").problems.at(0).in_place);
}

TEST(Arguments, BenchTakesLists) {
  const auto request = parse<BenchRequest>(
      "bench --shape 1x2x3 4x5x6,7x8x9 --precision single --shape 2x2x2 --peers none --load "
      "rank=1,threads=3");
  ASSERT_EQ(request.problems.size(), 4U);
  EXPECT_EQ(request.problems[2].shape, (Index3{7, 8, 9}));
  EXPECT_EQ(request.problems[3].type, ElementType::complex64);
  EXPECT_TRUE(request.settings.peers.value().empty());
  EXPECT_EQ(request.settings.loads.at(0).rank, 1);
  EXPECT_EQ(request.settings.loads.at(0).threads, 3);
}

TEST(Arguments, DotTakesAnOptionalFile) {
  EXPECT_EQ(parse<PlanRequest>("plan --shape 4x4x4").dot, std::nullopt);
  EXPECT_EQ(parse<PlanRequest>("plan --dot --shape 4x4x4").dot, "-");
  EXPECT_EQ(parse<PlanRequest>("plan --shape 4x4x4 --dot").dot, "-");
  EXPECT_EQ(parse<PlanRequest>("plan --dot graph.dot --shape 4x4x4").dot, "graph.dot");
}

TEST(Arguments, AProcessGridImpliesItsRanks) {
  EXPECT_EQ(parse<PlanRequest>("plan --shape 8x8x8 --process-grid 4x2").scenario.ranks, 8);
}

TEST(Arguments, MistakesNameTheirFlag) {
  for (const auto& [line, culprit] : std::vector<std::pair<std::string, std::string>>{
           {"transfrom a b", "'transfrom a b'"},
           {"transform a", "OUT"},
           {"transform a b c", "'c'"},
           {"transform a b --nx 4", "--nx"},
           {"transform a b --inverse --real --nx 0", "--nx"},
           {"transform a b --norm unit", "--norm"},
           {"transform a b --shape 4x4", "--dtype"},
           {"transform a b --shape 4x4 --dtype f3", "--dtype"},
           {"transform a b --shape 2x0x2 --dtype f4", "--shape"},
           {"transform a b --axes 1,z", "--axes"},
           {"transform a b --fill nan", "--fill"},
           {"plan", "--shape"},
           {"plan --shape 4x4", "--shape"},
           {"plan --shape 4x0x4", "--shape"},
           {"plan --shape 4x4x4x", "--shape"},
           {"plan --shape 4x4x99999999999999999999", "--shape"},
           {"plan --shape 4x4x4 --ranks 2 --rank 2", "--rank"},
           {"plan --shape 4x4x4 --process-grid 4", "--process-grid"},
           {"plan --shape 4x4x4 --process-grid 2x2 --decomposition slabs", "--process-grid"},
           {"plan --shape 4x4x4 --json --dot", "--dot"},
           {"bench --in-place --out-of-place", "--in-place"},
           {"bench --rounds 0", "--rounds"},
           {"bench --seconds nan", "--seconds"},
           {"bench --load rank=1,thread=3", "--load"}}) {
    try {
      parse<TextRequest>(line);
      ADD_FAILURE() << line;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::argument);
      EXPECT_NE(std::string{error.what()}.find(culprit), std::string::npos) << line << ": " << error.what();
    }
  }
}

bool launched_with(const std::map<std::string, std::string>& variables) {
  return started_by_launcher([&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

TEST(Launcher, IsKnownByItsVariables) {
  EXPECT_TRUE(launched_with({{"OMPI_COMM_WORLD_SIZE", "1"}}));
  EXPECT_TRUE(launched_with({{"PMI_RANK", "0"}}));
  EXPECT_TRUE(launched_with({{"PMIX_RANK", "3"}}));
  EXPECT_TRUE(launched_with({{"SLURM_STEP_NUM_TASKS", "4"}}));
}

TEST(Launcher, IsNotASlurmAllocationOrMpiSettings) {
  EXPECT_FALSE(launched_with({{"OMPI_MCA_btl", "self"}}));
  EXPECT_FALSE(launched_with({{"SLURM_JOB_ID", "7"}, {"SLURM_NTASKS", "64"}, {"SLURM_PROCID", "0"}}));
  EXPECT_FALSE(launched_with({{"SLURM_NTASKS", "64"}, {"SLURM_STEP_NUM_TASKS", "1"}}));
}

}  // namespace
}  // namespace poolfft::cli
