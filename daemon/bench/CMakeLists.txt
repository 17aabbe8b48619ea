add_executable(kevo-bench-kernels main.cpp)
target_link_libraries(kevo-bench-kernels PRIVATE kevo_evo kevo_judging kevo_store)
add_dependencies(kevo-bench-kernels kevo_workers)
