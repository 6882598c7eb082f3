# Builds for POOLFFT_SANITIZE.
if(POOLFFT_SANITIZE STREQUAL address)
  set(sanitizers address,undefined)
elseif(POOLFFT_SANITIZE STREQUAL thread)
  set(sanitizers thread)
elseif(POOLFFT_SANITIZE)
  message(FATAL_ERROR "POOLFFT_SANITIZE must be off, address or thread.")
else()
  return()
endif()

# Instrumented code is slow to optimise, and GCC then warns of uninitialised values that are not.
add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer -Og -g1 -UNDEBUG
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
add_compile_definitions(POOLFFT_SANITIZED _GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${sanitizers})

# Most of the compiler's time goes to instrumenting the same library templates for every source, so a target's
# sources are compiled in a few units. Their private names must then differ, though locals may shadow them.
add_compile_options(-Wno-shadow)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
