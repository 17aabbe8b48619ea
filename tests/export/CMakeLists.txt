kevo_test(export_tests LINKS kevo_evo kevo_judge kevo_judging kevo_test_driver NEEDS kevo_workers)
target_sources(export_tests PRIVATE ../judge/compiling.cpp ../judge/problems.cpp)
target_compile_definitions(export_tests PRIVATE
  KEVO_CMAKE="${CMAKE_COMMAND}" KEVO_GENERATOR="${CMAKE_GENERATOR}"
  KEVO_NVCC="$<$<BOOL:${CUDAToolkit_FOUND}>:${CUDAToolkit_NVCC_EXECUTABLE}>")
