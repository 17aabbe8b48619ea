kevo_library(kevo_toolkit FOLDERS . LINKS kevo_util)
if(CUDAToolkit_FOUND AND NOT SKBUILD)  # a wheel is used on other machines
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
endif()
target_compile_definitions(kevo_toolkit PRIVATE KEVO_CUDA_ROOT="${cuda_root}")
