# Sets `environment` to what command.py reads.
set(recovery_flags "")
if(POOLFFT_LAUNCHER STREQUAL orte AND launcher_version MATCHES "\\) 4\\.")
  set(recovery_flags "--enable-recovery|--mca|async_mpi_finalize|1")
endif()
list(JOIN POOLFFT_MPIEXEC_COMMAND "|" mpiexec)
get_target_property(peers poolfft_bench POOLFFT_PEERS)
list(JOIN peers "|" peers)
set(environment
    PYTHONDONTWRITEBYTECODE=1
    PYTHONPATH=${CMAKE_CURRENT_LIST_DIR}
    POOLFFT_TEST_EXECUTABLE=$<TARGET_FILE:poolfft_cli>
    POOLFFT_TEST_FAULTS=$<TARGET_FILE:cli_test_faults>
    POOLFFT_TEST_MPIEXEC=${mpiexec}
    POOLFFT_TEST_PEERS=${peers}
    POOLFFT_TEST_RECOVERY_FLAGS=${recovery_flags})
