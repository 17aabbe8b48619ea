kevo_test(library_tests LINKS kevo_evo kevo_judging kevo_contract kevo_worker_protocol kevo_test_driver NEEDS kevo_workers)
target_sources(library_tests PRIVATE ../judge/compiling.cpp ../judge/problems.cpp
  ../export/project.cpp)
target_compile_definitions(library_tests PRIVATE
  KEVO_CMAKE="${CMAKE_COMMAND}" KEVO_GENERATOR="${CMAKE_GENERATOR}"
  KEVO_NVCC="$<$<BOOL:${CUDAToolkit_FOUND}>:${CUDAToolkit_NVCC_EXECUTABLE}>")
