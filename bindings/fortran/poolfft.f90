! poolfft's Fortran interface. See docs/c-and-fortran.md.
module poolfft
  use poolfft_allocation, only: poolfft_allocate, poolfft_deallocate
  use poolfft_arrays, only: poolfft_box, poolfft_layout, poolfft_access, poolfft_reads, poolfft_writes
  use poolfft_graphs, only: poolfft_graph
  use poolfft_header, only: poolfft_success, poolfft_error_argument, poolfft_error_setting, &
      poolfft_error_limit, poolfft_error_memory, poolfft_error_unavailable, poolfft_error_failure, &
      poolfft_real_single, poolfft_real_double, poolfft_complex_single, poolfft_complex_double, &
      poolfft_fourier, poolfft_real_to_real, poolfft_redistribution, poolfft_norm_backward, &
      poolfft_norm_ortho, poolfft_norm_forward, poolfft_norm_none, poolfft_kind_periodic, poolfft_kind_none, &
      poolfft_kind_dct1, poolfft_kind_dct2, poolfft_kind_dct3, poolfft_kind_dct4, &
      poolfft_kind_dst1, poolfft_kind_dst2, poolfft_kind_dst3, poolfft_kind_dst4, &
      poolfft_slabs, poolfft_pencils, poolfft_input, poolfft_output, poolfft_sum, poolfft_min, poolfft_max
  use poolfft_plans, only: poolfft_plan, poolfft_sphere
  use poolfft_recoveries, only: poolfft_recovery, poolfft_reload, poolfft_set_reload, poolfft_communicator
  use poolfft_run_statistics, only: poolfft_statistics
  use poolfft_runtimes, only: poolfft_runtime, poolfft_runtime_options
  use poolfft_states, only: poolfft_state, poolfft_set_up
  use poolfft_tiles, only: poolfft_tile, poolfft_work
  implicit none
end module
