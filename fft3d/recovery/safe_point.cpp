#include "fft3d/recovery/safe_point.hpp"

#include "fft3d/recovery/succession.hpp"

namespace poolfft::detail {

std::uint64_t NamedState::hash() const {
  scheduler::Random mixer;
  const auto mix = [&](const std::string& name, std::initializer_list<Index> numbers) {
    for (const char letter : name) mixer = mixer.split(letter);
    for (const Index number : numbers) mixer = mixer.split(number);
  };
  for (const auto& [name, array] : arrays) {
    mix(name, {static_cast<Index>(array.plan->number), array.values.side.element_bytes});
    for (const Box& box : array.values.side.boxes) mix({}, {box.shape[0], box.shape[1], box.shape[2]});
  }
  for (const auto& [name, value] : values) mix(name, {-std::ssize(value)});
  return mixer.next();
}

SafePoint::SafePoint(runtime::Context& context, const NamedState& state) {
  Index bytes = 0;
  context.communicator().together([&] {
    backup_.emplace(context);
    for (const auto& [name, array] : state.arrays) {
      const tasks::Side& side = array.values.side;
      arrays_.emplace(name, SavedArray{arrays_.size(), side.shape, side.element_bytes});
      backup_->add(side, array.values.array);
      bytes += backup_->bytes_for(side);
    }
    for (const auto& [name, value] : state.values) values_[name].resize(value.size());
  });
  context.check_memory(bytes, "a safe point");
}

void SafePoint::take(runtime::Context& context, const NamedState& state) {
  using Step = runtime::Communicator::Step;
  runtime::Communicator& communicator = context.communicator();
  for (const auto& [name, value] : state.values) std::ranges::copy(value, values_[name].begin());
  backup_->clear();
  // From here on, all ranks are known to be present.
  communicator.together([&] {
    for (const auto& [name, array] : state.arrays) backup_->add(array.values.side, array.values.array);
  });
  without_host(context, [&] {
    try {
      communicator.await([&] {
        if (backup_->advance(context.transport(), *this)) return Step::done;
        return std::exchange(has_advanced_, false) ? Step::advanced : Step::waiting;
      });
    } catch (...) {
      runtime::keep_for_ever(backup_->memory());
      throw;
    }
    communicator.commit();
  });
}

void SafePoint::on_transfer_done(const scheduler::Transfer& transfer) {
  has_advanced_ = true;
  backup_->on_transfer_done(transfer);
}

void SafePoint::restore_into(const NamedState& state, const Error& loss) const {
  const auto require = [](bool holds, const std::string& name) {
    if (holds) return;
    throw Error(ErrorKind::argument,
                "'" + name +
                    "' differs from the safe point: the set-up must name the same arrays "
                    "and values each time, with the same shapes and types");
  };
  for (const auto& [name, array] : state.arrays) {
    const auto saved = arrays_.find(name);
    require(saved != arrays_.end() && saved->second.shape == array.values.side.shape &&
                saved->second.element_bytes == array.values.side.element_bytes,
            name);
  }
  for (const auto& [name, value] : state.values)
    require(values_.contains(name) && values_.at(name).size() == value.size(), name);
  for (const auto& [name, saved] : arrays_) require(state.arrays.contains(name), name);
  for (const auto& [name, saved] : values_) require(state.values.contains(name), name);

  for (const auto& [name, array] : state.arrays)
    restore(*array.plan, *backup_, arrays_.at(name).place, array.values, loss, "'" + name + "'");
  for (const auto& [name, value] : state.values) std::ranges::copy(values_.at(name), value.begin());
}

}  // namespace poolfft::detail
