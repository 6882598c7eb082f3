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
