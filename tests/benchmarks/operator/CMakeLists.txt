add_executable(kevo-bench-operator operator_bench.cpp)
target_compile_options(kevo-bench-operator PRIVATE -O0)  # Python does the work
target_link_libraries(kevo-bench-operator PRIVATE kevo_importer kevo_contract)
kevo_embed(kevo-bench-operator timing_files ${CMAKE_CURRENT_SOURCE_DIR}/operator_times.py)
