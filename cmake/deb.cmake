# `cpack` makes a .deb of the library and the tools.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The developers of executor")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Realtime middleware from CAN to GPU and back: library and tools")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Turns a YAML file into a static system of CAN channels, threads and GPU stages.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
_executor_debian_architecture(CPACK_DEBIAN_PACKAGE_ARCHITECTURE)

set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "g++, cmake, make, libfmt-dev, zlib1g-dev, libzstd-dev, libmnl-dev, libacl1-dev, libyaml-cpp-dev, libseccomp-dev, \
libuchardet0")
# One that was built from source has no package to depend on.
if(iceoryx_posh_DIR MATCHES "/usr/lib/")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libiceoryx-posh-dev (>= 2.0)")
endif()
if(EXECUTOR_HAS_ONNX)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libonnx-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "dpkg-dev, file")

install(FILES LICENSE DESTINATION share/doc/executor RENAME copyright)
install(DIRECTORY docs/ DESTINATION share/doc/executor)
include(CPack)
