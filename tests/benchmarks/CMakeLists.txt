foreach(subject search tuner)
  add_executable(kevo-bench-${subject} ${subject}_bench.cpp)
  target_link_libraries(kevo-bench-${subject} PRIVATE kevo_evo)
endforeach()
