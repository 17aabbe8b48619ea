# Machine code for Ampere, Ada and Hopper, and PTX for whatever is later.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/judge_kernels.fatbin)
add_custom_command(OUTPUT ${fatbin} DEPENDS judge_kernels.cu DEPFILE ${fatbin}.d VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++20 --expt-relaxed-constexpr
          $<$<BOOL:${KEVO_WERROR}>:-Werror=all-warnings> -I${PROJECT_SOURCE_DIR} -MD -MF ${fatbin}.d
          -gencode=arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90a,code=sm_90a
          ${CMAKE_CURRENT_SOURCE_DIR}/judge_kernels.cu -o ${fatbin})

kevo_library(kevo_cuda FOLDERS . LINKS kevo_judge ${CMAKE_DL_LIBS})
target_include_directories(kevo_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(kevo_cuda PRIVATE KEVO_CUDA_ROOT="${cuda_root}")
kevo_embed(kevo_cuda judge_kernel_images ${fatbin})

add_executable(kevo-worker-cuda main.cpp)
target_link_libraries(kevo-worker-cuda PRIVATE kevo_cuda CUDA::cuda_driver)
add_dependencies(kevo_workers kevo-worker-cuda)

add_executable(kevo-export-host export_host/main.cpp export_host/two_streams.cpp)
target_link_libraries(kevo-export-host PRIVATE kevo_cuda CUDA::cuda_driver)
add_dependencies(kevo_workers kevo-export-host)
