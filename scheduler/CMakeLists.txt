set(below poolfft_tasks)
poolfft_part(policies policy.cpp)
poolfft_part(pool dispatcher.cpp pool.cpp ready_set.cpp speeds.cpp waves.cpp)
poolfft_part(protocol agreement.cpp call.cpp exchange.cpp exchange_plan.cpp failure_detector.cpp joining.cpp
             reductions.cpp server.cpp stealing.cpp vote.cpp wave_size.cpp)
add_library(poolfft_scheduler ALIAS ${below})
