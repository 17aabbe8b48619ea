add_executable(kevo-bench-verdicts verdicts_bench.cpp)
target_compile_options(kevo-bench-verdicts PRIVATE -O0)  # its libraries do the work
target_link_libraries(kevo-bench-verdicts PRIVATE kevo_importer kevo_cpu)
kevo_embed(kevo-bench-verdicts sample_files
  ${CMAKE_CURRENT_SOURCE_DIR}/sample.py ${CMAKE_CURRENT_SOURCE_DIR}/subjects.py)
