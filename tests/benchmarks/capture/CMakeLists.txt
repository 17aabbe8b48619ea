add_executable(kevo-bench-capture capture_bench.cpp)
target_compile_options(kevo-bench-capture PRIVATE -O0)  # Python does the work
target_link_libraries(kevo-bench-capture PRIVATE kevo_importer)
kevo_embed(kevo-bench-capture capture_survey_files ${CMAKE_CURRENT_SOURCE_DIR}/survey.py
  ${PROJECT_SOURCE_DIR}/tests/torch/stand_in.py)
