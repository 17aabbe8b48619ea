# Machine code for each GPU that the toolkit knows, since a driver older than the toolkit cannot
# compile its PTX. The PTX is for whatever is later.
set(code compute_80,sm_80)
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  string(APPEND code ,sm_100,sm_120 $<$<VERSION_GREATER_EQUAL:${CUDAToolkit_VERSION},13>:,sm_110>)
endif()
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/judge_kernels.fatbin)
add_custom_command(OUTPUT ${fatbin} DEPENDS judge_kernels.cu DEPFILE ${fatbin}.d VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++20 --expt-relaxed-constexpr
          $<$<BOOL:${KEVO_WERROR}>:-Werror=all-warnings> -I${PROJECT_SOURCE_DIR} -MD -MF ${fatbin}.d
          -gencode=arch=compute_80,code=[${code}] -gencode=arch=compute_90a,code=sm_90a
          ${CMAKE_CURRENT_SOURCE_DIR}/judge_kernels.cu -o ${fatbin})

kevo_library(kevo_cuda FOLDERS . LINKS kevo_judge kevo_toolkit ${CMAKE_DL_LIBS})
target_include_directories(kevo_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
kevo_embed(kevo_cuda judge_kernel_images ${fatbin})

add_executable(kevo-worker-cuda main.cpp)
target_link_libraries(kevo-worker-cuda PRIVATE kevo_cuda CUDA::cuda_driver)
add_dependencies(kevo_workers kevo-worker-cuda)

add_executable(kevo-export-host export_host/main.cpp export_host/two_streams.cpp)
target_link_libraries(kevo-export-host PRIVATE kevo_cuda CUDA::cuda_driver)
add_dependencies(kevo_workers kevo-export-host)
