set(below poolfft_tasks)
poolfft_part(policies policy.cpp)
poolfft_part(pool dispatcher.cpp pool.cpp ready_set.cpp speeds.cpp waves.cpp)
poolfft_part(protocol agreement.cpp call.cpp failure_detector.cpp reductions.cpp stealing.cpp vote.cpp
             wave_transfers.cpp)
add_library(poolfft_scheduler ALIAS ${below})
