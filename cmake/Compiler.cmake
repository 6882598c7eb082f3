set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of the compiler's time goes to the same library templates in every source, so a target's sources are compiled in
# a few units. Their private names must then differ.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)

add_compile_options(-Wall -Wextra -Wshadow $<$<NOT:$<COMPILE_LANGUAGE:Fortran>>:-Wno-missing-field-initializers>)
if(POOLFFT_STRICT)
  add_compile_options(-Werror)
endif()
