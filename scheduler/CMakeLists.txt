poolfft_layer(protocol/agreement.cpp protocol/call.cpp pool/dispatcher.cpp policies/policy.cpp pool/pool.cpp pool/ready_set.cpp protocol/reductions.cpp pool/speeds.cpp
              protocol/stealing.cpp protocol/vote.cpp protocol/failure_detector.cpp protocol/waves.cpp)
target_link_libraries(poolfft_scheduler PUBLIC poolfft_tasks)
