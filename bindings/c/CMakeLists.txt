# These go into libpoolfft itself. They are thin, and compiled as one because their headers take the time.
add_library(poolfft_c OBJECT arguments.cpp arrays.cpp calls.cpp errors.cpp graph.cpp plan.cpp recovery.cpp
                             runtime.cpp statistics.cpp)
poolfft_expose_folder(poolfft_c)
set_target_properties(poolfft_c PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(poolfft_c PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(poolfft_c PRIVATE ../common $<TARGET_PROPERTY:poolfft,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(poolfft_c PRIVATE deps::mpi_headers)

target_sources(poolfft PRIVATE $<TARGET_OBJECTS:poolfft_c>)
target_include_directories(poolfft INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
