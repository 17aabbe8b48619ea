add_executable(kevo-bench-soak main.cpp gauges.cpp soak.cpp workload.cpp ../../support/scripted_http.cpp)
target_compile_options(kevo-bench-soak PRIVATE -O0)  # it only watches
target_link_libraries(kevo-bench-soak PRIVATE kevo_control kevo_judging)
add_dependencies(kevo-bench-soak kevod)
