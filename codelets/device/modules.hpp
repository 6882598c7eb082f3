// Loads a module when it is first asked for, so that no other run pays for cuFFT, OpenCL or MPI.
#pragma once

#include "codelets/device/backend.hpp"

namespace poolfft::codelets {

/// The address of a module's entry. Throws std::runtime_error with the loader's reason.
void* load_module(const std::string& name, const char* entry);

}  // namespace poolfft::codelets

namespace poolfft::codelets::device {

/// Throws std::runtime_error with the reason where this build or this machine lacks it.
Platform& load_platform(DeviceKind kind);

}  // namespace poolfft::codelets::device
