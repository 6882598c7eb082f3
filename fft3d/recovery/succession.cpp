#include "fft3d/recovery/succession.hpp"

namespace poolfft::detail {

void go_on_with_survivors(RuntimeState& broken, Index purpose,
                          const std::function<void(const std::shared_ptr<RuntimeState>&)>& work) {
  const runtime::Communicator& communicator = broken.context.communicator();
  const runtime::Membership& membership = communicator.membership();
  broken.has_successor = true;
  constexpr int most_attempts_without_a_loss = 3;
  for (int attempts = 1;; ++attempts) {
    std::unique_ptr<runtime::Communicator> survivors = communicator.successor(purpose);
    const std::size_t lost_before = membership.lost().size();
    const int epoch = membership.epoch();
    std::exception_ptr failure;
    try {
      const auto next =
          std::make_shared<RuntimeState>(std::move(survivors), broken.settings, &broken.context);
      try {
        work(next);
      } catch (const Error&) {
        // It stands only if no other rank has met a loss in its place.
        failure = std::current_exception();
      }
      const auto lock = next->context.lock_collectives();
      next->context.communicator().commit();
    } catch (const Error&) {
      // A resilient call in `work` regroups by itself, which ends the verdict.
      if (!membership.verdict() && membership.epoch() == epoch) throw;
      if (membership.lost().size() > lost_before) attempts = 0;
      if (attempts == most_attempts_without_a_loss) throw Error{communicator.loss_so_far().error};
      continue;
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
}

void without_host(runtime::Context& context, const std::function<void()>& work) {
  // Setting up takes longer than a message does.
  const double timeout = context.settings().timeouts.silence;
  context.communicator().within(timeout > 0 ? 2 + 4 * timeout : 0, work);
}

}  // namespace poolfft::detail
