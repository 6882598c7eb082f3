// Real signals that a rank of the soak sends itself, at moments that it counts in MPI calls.
#pragma once

#include <string_view>

namespace poolfft::strikes {

/// Of a word "strike=RANK:SIGNAL:EVENT:COUNT:MICROSECONDS". The signal comes that long after that many sends
/// and collectives have followed the event. `on_strike` is called when its timer starts.
void arm(std::string_view word, int own_rank, void (*on_strike)());

/// Beside the driver's events there are "loss", when the library first tells of one, and "regroup", when it
/// has MPI make a communicator.
void reach(std::string_view event);

}  // namespace poolfft::strikes
