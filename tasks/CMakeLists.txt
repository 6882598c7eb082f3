poolfft_layer(builder.cpp composition.cpp decomposition.cpp dot.cpp grain.cpp graph.cpp layout.cpp load.cpp
              placement.cpp problem.cpp rounding.cpp route.cpp row_shift.cpp short_call.cpp tiling.cpp traffic.cpp wording.cpp)
