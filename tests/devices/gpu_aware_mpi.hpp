// Makes any MPI take the emulator's device memory, and say so when it is asked.
#pragma once

namespace poolfft {

struct DeviceMessages {
  int contiguous = 0;
  int strided = 0;
};
/// This rank's sends and receives in device memory.
extern DeviceMessages device_messages;

}  // namespace poolfft
