kevo_test(search_tests LINKS kevo_simulation NEEDS kevo-bench-search kevo-bench-tuner)
target_compile_definitions(search_tests PRIVATE
  KEVO_CXX="${CMAKE_CXX_COMPILER}" KEVO_NVCC="$<$<BOOL:${CUDAToolkit_FOUND}>:${CUDAToolkit_NVCC_EXECUTABLE}>")
