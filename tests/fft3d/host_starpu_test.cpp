// A host that uses StarPU itself. This is the only test source that depends on StarPU's version.
#include <starpu.h>
#include <unistd.h>

#include <filesystem>

#include "support/scoped_variable.hpp"
#include "trial.hpp"

namespace poolfft {
namespace {

TEST(Guest, RefusesAStarPuThatTheHostStarted) {
  const std::string home = testing::TempDir() + "poolfft-host-starpu-" + std::to_string(getpid());
  {
    const ScopedVariable own_home{"STARPU_HOME", home};
    const ScopedVariable silent{"STARPU_SILENT", "1"};
    starpu_conf configuration{};
    starpu_conf_init(&configuration);
    configuration.ncpus = 1;
    configuration.ncuda = 0;
    configuration.nopencl = 0;
    configuration.catch_signals = 0;
    ASSERT_EQ(starpu_init(&configuration), 0);
    EXPECT_TRUE(refuses(
        ErrorKind::unavailable, [] { const Runtime runtime; }, "StarPU"));
    EXPECT_EQ(starpu_cpu_worker_get_count(), 1U);
    starpu_shutdown();
  }
  std::filesystem::remove_all(home);
  EXPECT_TRUE(is_right(TestJob{}, {.shape = {8, 8, 8}, .options = {.grain = 4}}));
}

}  // namespace
}  // namespace poolfft
