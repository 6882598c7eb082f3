#include "fft3d/tuning/wisdom_key.hpp"

#include "tasks/wording.hpp"

#include <set>
#include <sstream>

namespace poolfft::detail {
namespace {

/// FNV-1a, which unlike std::hash is the same in every build.
class Digest {
 public:
  void add(Index number) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      value_ = (value_ ^ (static_cast<std::uint64_t>(number) >> shift & 0xffU)) * 0x100000001b3U;
  }
  void add(const Index3& numbers) {
    for (const Index number : numbers) add(number);
  }
  [[nodiscard]] Index value() const { return static_cast<Index>(value_); }
  [[nodiscard]] std::string text() const { return (std::ostringstream{} << '#' << std::hex << value_).str(); }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325U;
};

/// Single spaces only, so that it is one line and reads back the same.
std::string tidied(const std::string& text) {
  std::istringstream words{text};
  std::string tidy;
  for (std::string word; words >> word;) tidy.append(tidy.empty() ? "" : " ").append(word);
  return tidy;
}

bool has_strides(std::span<const Specification> ranks) {
  return std::ranges::any_of(ranks, [](const Specification& rank) {
    return rank.options.input_strides || rank.options.output_strides;
  });
}

std::string boxes_text(std::span<const Specification> ranks) {
  Digest digest;
  for (const Specification& rank : ranks) {
    for (const std::optional<Box>& given : {rank.options.input, rank.options.output}) {
      const Box box = given && !given->empty() ? *given : Box{};
      digest.add(box.start);
      digest.add(box.shape);
    }
    for (const Strides& strides : {rank.options.input_strides, rank.options.output_strides})
      digest.add(strides.value_or(Index3{}));
  }
  return digest.text();
}

std::string problem_text(std::span<const Specification> ranks, const Settings& settings) {
  constexpr std::array types{"float32", "float64", "complex64", "complex128"};
  constexpr std::array kinds{"periodic", "none", "dct1", "dct2", "dct3",
                             "dct4",     "dst1", "dst2", "dst3", "dst4"};
  const Specification& given = ranks[0];
  const PlanOptions& options = given.options;
  std::string text = to_string(given.shape) + " " + types[static_cast<std::size_t>(given.type)];
  if (given.purpose == Purpose::redistribution) text += ", redistribution";
  if (options.kinds != PlanOptions{}.kinds) {
    text += ", kinds";
    for (const AxisKind kind : options.kinds) text.append(" ").append(kinds[static_cast<std::size_t>(kind)]);
  }
  if (options.real_axis != 2) text += ", real axis " + std::to_string(options.real_axis);
  if (std::ranges::max(options.padded_shape) > 0) text += ", padded to " + to_string(options.padded_shape);
  if (std::ranges::max(options.modes) > 0) text += ", modes " + to_string(options.modes);
  if (options.decomposition == Decomposition::pencils) text += ", pencils";
  if (options.free_output) text += ", free output";
  if (options.resilient || settings.resilient) text += ", resilient";
  if (options.input || options.output || has_strides(ranks))
    text += ", boxes and strides " + boxes_text(ranks);
  return text;
}

std::string layout_text(const Settings& settings, const Site& site) {
  const runtime::ContextSettings& context = settings.context;
  const std::size_t nodes = std::set(site.nodes.begin(), site.nodes.end()).size();
  std::string text = "ranks " + std::to_string(site.nodes.size()) + ", nodes " + std::to_string(nodes);
  if (nodes > 1 && nodes < site.nodes.size()) {
    Digest digest;
    for (const int node : site.nodes) digest.add(node);
    text += " " + digest.text();
  }
  text += ", workers " + (context.devices.cpu ? std::to_string(site.workers) : "0") + ", policy " +
          context.policy;
  if (site.nodes.size() > 1) text += ", transport " + name_of(context.transport);
  for (const runtime::Fault& fault : context.faults) text += ", injected " + fault.text;
  return tidied(text);
}

std::string given_text(std::span<const Specification> ranks, const Settings& settings) {
  const PlanOptions& options = ranks[0].options;
  std::string text;
  const auto add = [&](Knob knob, const std::string& value) { text += " " + name_of(knob) + "=" + value; };
  const auto add_setting = [&](Knob knob, const auto& setting, auto asked) {
    if (!setting.is_given(asked, {})) return;
    const auto value = static_cast<Index>(setting.resolve(asked, {}));
    add(knob, value == 0             ? "auto"
              : knob != Knob::fusion ? std::to_string(value)
              : value == 1           ? "fused"
                                     : "unfused");
  };
  const auto [rows, columns] = options.process_grid;
  const bool chooses_boxes = !options.output && (!options.input || options.free_output);
  if (rows > 0) {
    add(Knob::grid, std::to_string(rows) + "x" + std::to_string(columns));
  } else if (options.decomposition == Decomposition::slabs) {
    add(Knob::grid, "slabs");
  } else if (chooses_boxes && has_strides(ranks)) {
    // The strides were made for the boxes of the default.
    add(Knob::grid, "auto");
  }
  add_setting(Knob::waves, settings.waves, options.waves);
  add_setting(Knob::block, settings.block, options.block);
  add_setting(Knob::grain, settings.grain, options.grain);
  add_setting(Knob::fusion, settings.fusion, options.fusion);
  if (settings.codelet_is_given) add(Knob::codelet, settings.context.fftw_only ? "fftw" : "auto");
  return text.empty() ? nothing_given : tidied(text);
}

}  // namespace

std::string machine_text(const std::string& simd_target, const std::vector<std::string>& devices) {
  const runtime::Topology& machine = runtime::topology();
  std::string text = machine.processor + ", " + simd_target + ", L2 " +
                     tasks::readable_bytes(machine.caches.l2_bytes) + ", L3 " +
                     tasks::readable_bytes(machine.caches.l3_bytes);
  for (const std::string& device : devices) text += ", " + device;
  return tidied(text);
}

Site site_of(runtime::Context& context) {
  std::vector<std::string> devices;
  for (const auto& device : context.devices()) devices.push_back(device->description().name);
  Site site{context.node().numbers(), context.hardware().workers,
            machine_text(context.settings().simd_target, devices)};
  Digest own;
  for (const char letter : site.machine) own.add(letter);
  const std::vector<Index> machines = context.communicator().all_gather(own.value());
  if (std::ranges::count(machines, machines[0]) < std::ssize(machines)) {
    Digest all;
    for (const Index machine : machines) all.add(machine);
    site.machine += ", and others " + all.text();
  }
  return site;
}

WisdomKey wisdom_key(std::span<const Specification> ranks, const Settings& settings, const Site& site) {
  return {problem_text(ranks, settings), site.machine, layout_text(settings, site),
          given_text(ranks, settings)};
}

}  // namespace poolfft::detail
