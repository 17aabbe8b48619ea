# The toolchain and the libraries of the wheel. They also build kevo on any other distribution.
name: kevo
channels: [conda-forge, nodefaults]
dependencies:
  - gxx=14
  - sysroot_linux-64=2.28
  - cmake
  - ninja
  - patchelf
  - pkg-config
  - python=3.12
  - pip
  - catch2=3
  - fmt=11
  - libboost-devel
  - libcurl<8.21 # later builds need ICU, which would add 12 MiB to the wheel
  - libseccomp
  - nlohmann_json
  - openssl
  - rocksdb=11
  - spdlog
  - tomlplusplus
  # What CUDA 12 builds runs on the drivers of both CUDA 12 and CUDA 13.
  - cuda-version=12.9
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-driver-dev
  - cuda-nvrtc-dev
