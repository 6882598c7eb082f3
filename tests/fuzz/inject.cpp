// Any text for --inject is refused as a bad setting, or gives faults that the injector can use.
#include <cmath>
#include <cstdint>

#include <poolfft/error.hpp>

#include "require.hpp"
#include "runtime/injection/faults.hpp"

namespace poolfft::fuzz {
namespace {

using runtime::Fault;

constexpr int ranks = 4;

bool is_time(double seconds) { return seconds >= 0 && seconds <= 1e9; }

void check(const Fault& fault) {
  require(fault.rank.value_or(0) >= 0 && fault.rank.value_or(0) < ranks, "the rank exists");
  require(fault.node.value_or(0) >= 0 && fault.worker.value_or(0) >= 0 && fault.after >= 0, "counts from 0");
  require(fault.call.value_or(1) >= 1, "calls count from 1");
  require(is_time(fault.from) && is_time(fault.duration) && is_time(fault.latency), "times fit a clock");
  require(fault.until > fault.from, "it ends after it starts");
  require(fault.factor >= 1 && std::isfinite(fault.factor), "the factor slows down");
  require(fault.rate >= 0 && fault.rate <= 1, "the rate is a probability");
  require(fault.bandwidth >= 1, "messages arrive");
  // It goes unescaped into traces and wisdom.
  require(
      std::ranges::none_of(
          fault.text, [](unsigned char letter) { return letter <= ' ' || letter == '"' || letter == '\\'; }),
      "the text needs no escapes");

  const std::vector<Fault> again = runtime::parse_faults(fault.text, ranks);
  require(again.size() == 1 && again[0].text == fault.text && again[0].kind == fault.kind,
          "the text names the fault");
}

void try_faults(const std::string& text) {
  std::vector<Fault> faults;
  try {
    faults = runtime::parse_faults(text, ranks);
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::setting, "a refusal is a setting's");
  }
  for (const Fault& fault : faults) check(fault);
}

}  // namespace
}  // namespace poolfft::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  poolfft::fuzz::try_faults({data, data + size});
  return 0;
}
