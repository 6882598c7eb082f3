// A simulation's named state, which outlives lost ranks and moves away from slow ones.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <poolfft/export.hpp>
#include <poolfft/graph.hpp>

namespace poolfft {

/// The host gives a function that makes its plans, arrays and graphs on `runtime()`, and names the arrays and
/// values from which it could go on. `recover` and `rebalance` call that function again, and then fill what
/// it has named, in whatever boxes those arrays now have.
class POOLFFT_API State {
 public:
  /// It throws on all ranks or on none. The first time, it also writes the initial values.
  using SetUp = std::function<void(State&)>;

  /// Calls `set_up`, again if ranks are lost meanwhile, and marks the first safe point. Collective.
  State(const Runtime& runtime, SetUp set_up);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  /// After a recovery it is the survivors'.
  [[nodiscard]] Runtime runtime() const;
  /// All that were lost, by their numbers in the first runtime. The survivors keep their order.
  [[nodiscard]] std::vector<int> lost() const;
  /// In `set_up`: a safe point will overwrite what is named, so initial values are not needed.
  [[nodiscard]] bool is_restoring() const;
  /// Of each rank, where the fastest has 1, as `rebalance` last fitted the boxes. Plans that are given no
  /// boxes or strides follow them by themselves.
  [[nodiscard]] std::vector<double> speeds() const;

  /// In `set_up`, alike on all ranks. The array has the domain's boxes and strides, and elements of 4, 8 or
  /// 16 bytes. Only its address is kept.
  template <class Container>
  void add(const std::string& name, const Domain& domain, Container&& array) {
    add_array(name, domain, writes(std::forward<Container>(array)).erased);
  }
  /// The same for something that is equal on all ranks, such as the number of the step.
  template <class T>
  void add_value(const std::string& name, T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "a value is saved and restored as bytes");
    add_bytes(name, &value, sizeof value);
  }
  void add_array(const std::string& name, const Domain& domain, const detail::ErasedAccess& array);
  void add_bytes(const std::string& name, void* value, Index bytes);

  /// Marks a safe point: waits for the graphs in flight, and copies all that is named to other nodes. It
  /// returns on all survivors or throws on all, so a run should end with it. Collective.
  void save();
  /// After an Error: false if no rank was lost. Otherwise the survivors go back to the last safe point.
  /// Throws where some of it is gone, and on a rank that the others have given up. Collective.
  [[nodiscard]] bool recover();
  /// Moves the state to boxes that fit the speeds since the last such call, if that pays within
  /// `seconds_left`. With 0, the run is taken to go on for as long again. True if it did, which also marks a
  /// safe point. Collective.
  bool rebalance(double seconds_left = 0);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace poolfft
