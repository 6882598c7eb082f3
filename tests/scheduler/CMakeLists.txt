poolfft_add_gtest(scheduler_test
  SOURCES dispatcher_test.cpp protocol_test.cpp threads_test.cpp failure_detector_test.cpp world.cpp
  LIBRARIES poolfft_scheduler
  LABELS sanitize scheduler)
