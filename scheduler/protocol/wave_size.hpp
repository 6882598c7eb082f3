// How much a rank binds in its next wave.
#pragma once

#include "scheduler/pool/dispatcher.hpp"

namespace poolfft::scheduler {

/// The highest level of a wave that this rank may put in a buffer. Its own waves of lower levels come first:
/// a later one could wait for them while it holds the buffer that they need.
int highest_launchable_level(const Dispatcher& dispatcher);

/// The size of a rank's next wave. Nobody else can have its tasks, so a slow rank takes few.
Index tasks_to_launch(const Dispatcher& dispatcher, const Pool::Queue& queue);

/// The time for the tasks that a rank could start without more data from others.
double seconds_in_hand(const Dispatcher& dispatcher);

/// How many of a stage's tasks a rank never gives away. It runs a call's last small task while the one before
/// it travels, so that both ranks end together.
Index tasks_kept_at_home(const Pool& pool, int stage);

}  // namespace poolfft::scheduler
