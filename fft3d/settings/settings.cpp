#include "fft3d/settings/settings.hpp"

#include <cctype>
#include <charconv>
#include <cstdlib>
#include <set>

#include "runtime/execution/policy_library.hpp"
#include "runtime/workers/starpu_start.hpp"
#include "tasks/wording.hpp"

namespace poolfft::detail {
namespace {

const std::vector<std::string> transports{"auto", "shared", "messages"};
const std::vector<std::string> fusions{"auto", "fused", "unfused"};

std::string in_upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

/// One setting's text, and where it came from.
struct Given {
  std::string text;
  std::string origin;
  bool is_from_outside = false;

  [[noreturn]] void refuse(const std::string& cause, ErrorKind kind = ErrorKind::setting) const {
    throw Error(kind, origin + " is '" + text + "': " + cause);
  }

  [[nodiscard]] Index number(Index lowest, Index highest, const std::string& expected) const {
    Index value = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || stop != text.data() + text.size() || value < lowest || value > highest) {
      refuse("it must be " + expected);
    }
    return value;
  }

  [[nodiscard]] int count(int lowest, int highest) const {
    return static_cast<int>(number(
        lowest, highest, "a whole number from " + std::to_string(lowest) + " to " + std::to_string(highest)));
  }

  [[nodiscard]] std::size_t choice(const std::vector<std::string>& names) const {
    const auto name = std::ranges::find(names, in_upper_case(text), in_upper_case);
    if (name == names.end()) refuse("it must be one of " + joined(names));
    return name - names.begin();
  }
};

class Sources {
 public:
  explicit Sources(const std::map<std::string, std::string>& flags) : flags_(flags) {}

  /// `flag` is as "ranks-per-node".
  Given read(const std::string& flag, const std::string& in_code) {
    known_.insert(flag);
    if (const auto given = flags_.find(flag); given != flags_.end())
      return {given->second, "--" + flag, true};
    std::string field = flag;
    std::ranges::replace(field, '-', '_');
    const std::string variable = "POOLFFT_" + in_upper_case(field);
    const char* const value = std::getenv(variable.c_str());
    if (value != nullptr && *value != '\0') return {value, variable, true};
    return {in_code, "the option " + field};
  }

  void refuse_unknown_flags() const {
    for (const auto& [flag, value] : flags_) {
      if (!known_.contains(flag)) throw Error(ErrorKind::setting, "there is no setting --" + flag);
    }
  }

 private:
  const std::map<std::string, std::string>& flags_;
  std::set<std::string> known_;
};

int workers_from(const Given& given) {
  const int workers = given.text == "auto" ? 0 : given.count(0, 1 << 16);
  if (workers > runtime::starpu_worker_limit()) {
    given.refuse("StarPU " + runtime::starpu_version() + " was built for at most " +
                     std::to_string(runtime::starpu_worker_limit()) + " CPU workers",
                 ErrorKind::unavailable);
  }
  return workers;
}

runtime::DeviceRequest devices_from(const Given& given) {
  runtime::DeviceRequest request{.cpu = false};
  for (std::size_t start = 0; start <= given.text.size();) {
    const std::size_t end = std::min(given.text.find(',', start), given.text.size());
    std::string device = in_upper_case(given.text.substr(start, end - start));
    std::erase(device, ' ');
    if (device != "CPU" && device != "CUDA" && device != "OPENCL" && device != "ALL")
      given.refuse("it must be cpu, cuda, opencl, a list of these, or all");
    request = {request.cpu || device == "CPU" || device == "ALL", request.cuda || device == "CUDA",
               request.opencl || device == "OPENCL", request.all || device == "ALL"};
    start = end + 1;
  }
  return request;
}

std::string policy_from(const Given& given) {
  if (runtime::names_a_library(given.text)) return given.text;
  std::vector<std::string> names = scheduler::policy_names();
  std::ranges::copy(runtime::starpu_policy_names(), std::back_inserter(names));
  return names[given.choice(names)];
}

double seconds_from(const Given& given) {
  const std::optional<double> seconds = given.text == "off" ? 0 : runtime::parse_duration(given.text);
  if (!seconds) given.refuse("it must be a time such as 30 or 500ms, or 0 for none");
  return *seconds;
}

double tolerance_from(const Given& given) {
  double value = 0;
  const char* const end = given.text.data() + given.text.size();
  const auto [stop, error] = std::from_chars(given.text.data(), end, value);
  if (error != std::errc{} || stop != end || !(value >= 0))
    given.refuse("it must be a relative error such as 1e-6, or 0 for exact transforms");
  return value == 0 ? 0 : value;
}

Index bytes_from(const Given& given) {
  const std::optional<double> bytes = runtime::parse_bytes(given.text);
  if (!bytes) given.refuse("it must be a size such as 512MiB, or 0 for all that is free");
  return static_cast<Index>(*bytes);
}

bool switch_from(const Given& given) {
  return given.choice({"0", "1", "off", "on", "false", "true"}) % 2 == 1;
}

Index grain_from(const Given& given) {
  if (given.text == "auto") return grain::automatic;
  if (given.text == "line") return grain::line;
  if (given.text == "plane") return grain::plane;
  if (given.text == "stage") return grain::stage;
  return given.number(1, INT64_MAX, "auto, line, plane, stage or a number of lines");
}

std::string simd_target_from(const Given& given) {
  std::vector<std::string> names = codelets::simd_targets();
  names.insert(names.begin(), "auto");
  return names[std::max<std::size_t>(1, given.choice(names))];
}

std::vector<runtime::Fault> faults_from(const Given& given, int ranks) {
  try {
    return runtime::parse_faults(given.text, ranks);
  } catch (const Error& error) {
    given.refuse(error.what());
  }
}

}  // namespace

Settings resolve_settings(const RuntimeOptions& options, int ranks) {
  Sources sources{options.flags};
  Settings settings;
  runtime::ContextSettings& context = settings.context;
  context.workers = workers_from(sources.read("workers", std::to_string(options.workers)));
  context.devices = devices_from(sources.read("devices", options.devices));
  context.device_memory = bytes_from(sources.read("device-memory", std::to_string(options.device_memory)));
  const std::size_t awareness = sources.read("gpu-aware-mpi", "auto").choice({"auto", "on", "off", "1", "0"});
  if (awareness > 0) context.gpu_aware_mpi = awareness % 2 == 1;
  context.policy = policy_from(sources.read("policy", options.policy));
  context.transport =
      static_cast<runtime::TransportMode>(sources.read("transport", options.transport).choice(transports));
  context.ranks_per_node =
      sources.read("ranks-per-node", std::to_string(options.ranks_per_node)).count(0, 1 << 20);
  context.wave_buffers = sources.read("wave-buffers", std::to_string(options.wave_buffers)).count(1, 64);
  context.synchronous_sends =
      switch_from(sources.read("synchronous-sends", options.synchronous_sends ? "1" : "0"));
  const Given codelet = sources.read("codelet", options.codelet);
  context.fftw_only = codelet.choice({"auto", "fftw"}) == 1;
  settings.codelet_is_given = context.fftw_only || codelet.is_from_outside;
  context.simd_target = simd_target_from(sources.read("simd", options.simd));
  context.faults = faults_from(sources.read("inject", options.inject), ranks);
  context.statistics_path = sources.read("stats", options.stats).text;

  context.trace_path = sources.read("trace", options.trace).text;
  if (!context.trace_path.empty() && context.trace_path == context.statistics_path)
    throw Error(ErrorKind::setting,
                "the trace and the statistics both go to " + context.trace_path + ", and need a file each");
  context.timeouts = {seconds_from(sources.read("timeout", tasks::exact_text(options.timeout))),
                      seconds_from(sources.read("join-timeout", tasks::exact_text(options.join_timeout)))};
  settings.resilient = switch_from(sources.read("resilient", options.resilient ? "1" : "0"));

  const Given grain = sources.read("grain", options.grain);
  settings.grain = {grain_from(grain), grain.is_from_outside};
  const Given fusion = sources.read("fusion", options.fusion);
  settings.fusion = {static_cast<Fusion>(fusion.choice(fusions)), fusion.is_from_outside};
  const Given waves = sources.read("waves", std::to_string(options.waves));
  settings.waves = {waves.text == "auto" ? 0 : waves.count(0, most_waves), waves.is_from_outside};
  const Given block = sources.read("block", std::to_string(options.block));
  settings.block = {block.text == "auto" ? 0 : block.count(0, widest_block), block.is_from_outside};
  const Given effort = sources.read("effort", options.effort);
  settings.effort = {static_cast<Effort>(effort.choice({"estimate", "measure"})), effort.is_from_outside};
  settings.tolerance = tolerance_from(sources.read("tolerance", tasks::exact_text(options.tolerance)));
  settings.wisdom_path = sources.read("wisdom", options.wisdom).text;
  sources.refuse_unknown_flags();
  return settings;
}

void check_ranks_agree(const Settings& settings, const runtime::Communicator& communicator) {
  const runtime::ContextSettings& context = settings.context;
  const auto with_origin = [](auto setting) {
    return std::to_string(static_cast<Index>(setting.value)) + (setting.overrules ? "!" : "");
  };
  const std::vector<std::pair<std::string, std::string>> shared{
      {"policy", context.policy},
      {"transport", name_of(context.transport)},
      {"ranks_per_node", std::to_string(context.ranks_per_node)},
      {"codelet", context.fftw_only           ? "fftw"
                  : settings.codelet_is_given ? "auto!"
                                              : "auto"},
      {"stats", context.statistics_path.empty() ? "off" : "on"},
      {"trace", context.trace_path},
      {"timeout", tasks::exact_text(context.timeouts.silence)},
      {"resilient", settings.resilient ? "on" : "off"},
      {"grain", with_origin(settings.grain)},
      {"fusion", with_origin(settings.fusion)},
      {"waves", with_origin(settings.waves)},
      {"block", with_origin(settings.block)},
      {"effort", with_origin(settings.effort)},
      {"tolerance", tasks::exact_text(settings.tolerance)},
      {"wisdom", settings.wisdom_path.empty() ? "off" : "on"},
  };
  std::vector<std::size_t> hashes(shared.size());
  std::ranges::transform(shared, hashes.begin(),
                         [](const auto& entry) { return std::hash<std::string>{}(entry.second); });
  const std::vector<std::size_t> all = communicator.all_gather(std::span<const std::size_t>{hashes});
  for (std::size_t index = shared.size(); index < all.size(); ++index) {
    const std::size_t setting = index % shared.size();
    if (all[index] == all[setting]) continue;
    const auto rank = static_cast<int>(index / shared.size());
    throw Error(ErrorKind::setting,
                "the setting " + shared[setting].first + " differs between rank 0 and rank " +
                    std::to_string(rank) + ", and must be the same on all ranks",
                {rank});
  }
}

std::string name_of(runtime::TransportMode transport) {
  return transports[static_cast<std::size_t>(transport)];
}

}  // namespace poolfft::detail
