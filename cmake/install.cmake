# `cmake --install`, the wheel and the Debian package. The programs find each other in their own
# folder and their data at ../share/kevo, so the tree works under any prefix.

kevo_targets(targets ${PROJECT_SOURCE_DIR})
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  get_target_property(output ${target} RUNTIME_OUTPUT_DIRECTORY)
  if(type STREQUAL "EXECUTABLE" AND output STREQUAL CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} DESTINATION bin)
  endif()
endforeach()
install(DIRECTORY etc/ DESTINATION share/kevo
  PATTERN systemd EXCLUDE PATTERN knob-spaces EXCLUDE PATTERN .clang-format EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY etc/systemd/system etc/systemd/user DESTINATION lib/systemd)
install(FILES etc/systemd/kevo.sysusers DESTINATION lib/sysusers.d RENAME kevo.conf)
if(SKBUILD)  # beside the commands that pip makes, where man and the shells look
  install(DIRECTORY ${PROJECT_BINARY_DIR}/manual/ DESTINATION ${SKBUILD_DATA_DIR}/share)
else()
  install(DIRECTORY ${PROJECT_BINARY_DIR}/manual/ DESTINATION share)
endif()
install(DIRECTORY docs DESTINATION share/doc/kevo)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/kevo)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kevo project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "searches for faster CUDA and CPU kernels")
set(CPACK_PACKAGE_DESCRIPTION "kevo has a language model rewrite a kernel, verifies and times each
candidate, and exports the best into a CMake or PyTorch build.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TARGET CUDA::cuda_driver)
  # dpkg-shlibdeps must find libcuda.so.1, and the package must not depend on one driver's build.
  configure_file(${CUDA_cuda_driver_LIBRARY} ${PROJECT_BINARY_DIR}/driver-stub/libcuda.so.1 COPYONLY)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/driver-stub)
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, g++, libsystemd0")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, libopenblas-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/postinst)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
