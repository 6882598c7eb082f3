#include "codelets/device/device_context.hpp"

#include <algorithm>

namespace poolfft::codelets::device {

DeviceContext::DeviceContext(DeviceDescription description, std::unique_ptr<Backend> backend)
    : description_(std::move(description)),
      backend_(std::move(backend)),
      last_enqueued_(backend_->make_event()) {}

void DeviceContext::settle() noexcept {
  const auto attempt = [](const auto& action) {
    try {
      action();
    } catch (const std::exception&) {
      // Work that has failed is over too.
    }
  };
  attempt([&] { last_enqueued_->wait(); });
  for (const Lane lane : {Lane::upload, Lane::compute, Lane::download}) {
    attempt([&] { backend_->finish(backend_->queue(lane)); });
  }
}

void DeviceContext::require_no_capture() const {
  if (is_capturing_)
    fail(std::errc::operation_not_permitted,
         "a call must have run once before it is captured in a CUDA graph");
}

void DeviceContext::keep_plans(std::set<std::shared_ptr<const void>>& kept) const {
  for (const auto& [shape, plan] : ffts_) kept.insert(plan);
}

void DeviceContext::prepare_moves(tasks::Precision precision) {
  bool& is_prepared = has_moves_[static_cast<int>(precision)];
  if (is_prepared) return;
  const ScopedTimer timer = preparing();
  backend_->prepare_moves(precision);
  is_prepared = true;
}

std::shared_ptr<Fft> DeviceContext::fft(const FftShape& shape) {
  // Each plan holds tables in the device's memory.
  constexpr std::size_t kept_plans = 128;
  const auto known = std::ranges::find(ffts_, shape, &decltype(ffts_)::value_type::first);
  if (known != ffts_.end()) {
    ffts_.splice(ffts_.begin(), ffts_, known);
    return known->second;
  }
  const ScopedTimer timer = preparing();
  if (ffts_.size() == kept_plans) {
    settle();
    ffts_.pop_back();
  }
  return ffts_.emplace_front(shape, backend_->plan(shape)).second;
}

}  // namespace poolfft::codelets::device
