#include "runtime/injection/faults.hpp"

#include <charconv>
#include <cmath>
#include <set>
#include <span>
#include <sstream>
#include <string_view>

#include <poolfft/error.hpp>

namespace poolfft::runtime {
namespace {

struct Form {
  std::string_view name;
  std::string_view keys;  // Beside those that all take.
  std::vector<std::string_view> needed;
};

/// In the order of `Fault::Kind`.
const std::array<Form, 7> forms{{{"slow", " factor worker device ", {"factor"}},
                                 {"noise", " rate for seed worker device ", {"rate", "for"}},
                                 {"stall", " for worker device ", {"for"}},
                                 {"link", " bandwidth latency ", {}},
                                 {"fail-task", " rate seed worker device ", {"rate"}},
                                 {"lose-worker", " worker device ", {}},
                                 {"kill", " worker device ", {}}}};
constexpr std::string_view common_keys = " rank node call from until after ";

struct Unit {
  std::string_view name;
  double size;
};

std::optional<double> quantity(std::string_view text, std::span<const Unit> units) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto unit = std::ranges::find(units, text.substr(stop - text.data()), &Unit::name);
  if (error != std::errc{} || unit == units.end() || !(value >= 0) || !std::isfinite(value * unit->size))
    return std::nullopt;
  return value * unit->size;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) {
    std::erase_if(part, [](unsigned char letter) { return letter <= ' '; });
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

struct Setting {
  std::string key;
  std::string value;

  [[noreturn]] void refuse(const std::string& expected) const {
    refuse_fault("'" + key + "=" + value + "' needs " + expected);
  }

  template <class Number>
  [[nodiscard]] Number number(Number lowest, Number highest, const std::string& expected) const {
    Number parsed{};
    const auto [stop, error] = std::from_chars(value.data(), value.data() + value.size(), parsed);
    if (error != std::errc{} || stop != value.data() + value.size() ||
        !(parsed >= lowest && parsed <= highest))
      refuse(expected);
    return parsed;
  }

  [[nodiscard]] double seconds() const {
    const std::optional<double> parsed = parse_duration(value);
    if (!parsed) refuse("a time, such as 200us, 2ms or 1.5s");
    return *parsed;
  }

  [[nodiscard]] double bytes_a_second() const {
    const std::optional<double> parsed =
        value.ends_with("/s") ? parse_bytes(value.substr(0, value.size() - 2)) : std::nullopt;
    if (!parsed || *parsed < 1) refuse("a rate, such as 100MB/s or 1.5GiB/s");
    return *parsed;
  }
};

void apply(const Setting& setting, Fault& fault, int ranks) {
  const std::string& key = setting.key;
  if (key == "rank")
    fault.rank = setting.number(0, ranks - 1, "a rank from 0 to " + std::to_string(ranks - 1));
  if (key == "node") fault.node = setting.number(0, INT32_MAX, "a node's number");
  if (key == "worker") fault.worker = setting.number(0, INT32_MAX, "a worker's number");
  if (key == "device") {
    const bool is_kind = setting.value == "cuda" || setting.value == "opencl";
    fault.device = is_kind
                       ? setting.value
                       : std::to_string(setting.number(0, INT32_MAX, "cuda, opencl or a device's number"));
  }
  if (key == "call") fault.call = setting.number<Index>(1, INT64_MAX, "a call's number, from 1");
  if (key == "from") fault.from = setting.seconds();
  if (key == "until") fault.until = setting.seconds();
  if (key == "after") fault.after = setting.number<Index>(0, INT64_MAX, "a number of tasks");
  if (key == "factor") fault.factor = setting.number(1.0, 1e6, "a number from 1 to 1e6");
  if (key == "rate") fault.rate = setting.number(0.0, 1.0, "a number from 0 to 1");
  if (key == "seed") fault.seed = setting.number<std::uint64_t>(0, UINT64_MAX, "a whole number");
  if (key == "for") fault.duration = setting.seconds();
  if (key == "bandwidth") fault.bandwidth = setting.bytes_a_second();
  if (key == "latency") fault.latency = setting.seconds();
}

Fault parse_fault(const std::string& text, int ranks) {
  const std::string name = text.substr(0, text.find(':'));
  const auto* const form = std::ranges::find(forms, name, &Form::name);
  if (form == forms.end()) refuse_fault("there is no fault '" + name + "'");
  Fault fault{static_cast<Fault::Kind>(form - forms.begin()), text};

  std::set<std::string, std::less<>> given;
  for (const std::string& part : split(text.substr(std::min(text.size(), name.size() + 1)), ',')) {
    const std::size_t equals = part.find('=');
    const std::string key = part.substr(0, equals);
    const auto is_among = [&](std::string_view keys) {
      return keys.find(' ' + key + ' ') != std::string_view::npos;
    };
    if (equals == std::string::npos || !(is_among(common_keys) || is_among(form->keys)))
      refuse_fault(std::string{name}.append(" does not take '").append(part).append("'"));
    if (!given.insert(key).second)
      refuse_fault(std::string{name}.append(" is given ").append(key).append("= twice"));
    apply({key, part.substr(equals + 1)}, fault, ranks);
  }

  const auto needs_one_of = [&](std::string_view first, std::string_view second) {
    if (given.contains(first) || given.contains(second)) return;
    refuse_fault(name + " needs " + std::string{first} +
                 (first == second ? "=" : "= or " + std::string{second} + "="));
  };
  for (const std::string_view key : form->needed) needs_one_of(key, key);
  if (fault.kind == Fault::Kind::link) needs_one_of("bandwidth", "latency");
  if (fault.kind == Fault::Kind::lose_worker) needs_one_of("worker", "device");
  if (fault.kind == Fault::Kind::kill) needs_one_of("rank", "node");
  if (fault.until <= fault.from) refuse_fault(name + " has an until= that is not after its from=");
  return fault;
}

}  // namespace

void refuse_fault(const std::string& cause) {
  throw Error(ErrorKind::setting,
              cause +
                  "; the valid forms are slow:factor=4, noise:rate=0.01,for=2ms[,seed=7], stall:for=500ms, "
                  "link:bandwidth=100MB/s,latency=1ms, fail-task:rate=0.05[,seed=7], lose-worker:worker=1 "
                  "and kill:rank=2, "
                  "joined with ';', each with any of rank=, node=, call=, after=, from= and until=, and all "
                  "but link with worker= or device=");
}

std::optional<double> parse_duration(const std::string& text) {
  constexpr std::array<Unit, 7> units{
      {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"\xc2\xb5s", 1e-6}, {"ns", 1e-9}, {"min", 60}}};
  constexpr double longest = 1e9;
  const std::optional<double> seconds = quantity(text, units);
  return seconds <= longest ? seconds : std::nullopt;
}

std::optional<double> parse_bytes(const std::string& text) {
  constexpr std::array<Unit, 9> units{{{"", 1},
                                       {"B", 1},
                                       {"kB", 1e3},
                                       {"KB", 1e3},
                                       {"MB", 1e6},
                                       {"GB", 1e9},
                                       {"KiB", 0x1p10},
                                       {"MiB", 0x1p20},
                                       {"GiB", 0x1p30}}};
  const std::optional<double> bytes = quantity(text, units);
  return bytes <= 0x1p62 ? bytes : std::nullopt;
}

std::vector<Fault> parse_faults(const std::string& text, int ranks) {
  std::vector<Fault> faults;
  for (const std::string& part : split(text, ';')) faults.push_back(parse_fault(part, ranks));
  return faults;
}

}  // namespace poolfft::runtime
