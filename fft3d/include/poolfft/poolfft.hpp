// All of poolfft's C++ interface.
#pragma once

#include <poolfft/array.hpp>
#include <poolfft/box.hpp>
#include <poolfft/description.hpp>
#include <poolfft/error.hpp>
#include <poolfft/factors.hpp>
#include <poolfft/graph.hpp>
#include <poolfft/options.hpp>
#include <poolfft/plan.hpp>
#include <poolfft/points.hpp>
#include <poolfft/policy.hpp>
#include <poolfft/runtime.hpp>
#include <poolfft/state.hpp>
#include <poolfft/statistics.hpp>
#include <poolfft/tile.hpp>
