poolfft_layer(batch_graph.cpp builder.cpp composition.cpp decomposition.cpp dot.cpp function_graph.cpp grain.cpp graph.cpp
              layout.cpp load.cpp long_line.cpp packed_graph.cpp packing.cpp
              placement.cpp problem.cpp rounding.cpp route.cpp row_shift.cpp short_call.cpp tiling.cpp traffic.cpp wording.cpp)
