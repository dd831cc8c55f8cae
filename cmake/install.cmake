# What `cmake --install` gives. The component `programs` is the server and
# roadlens-drive; `development` is the protos and the C++ client.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS roadlens-server roadlens-drive COMPONENT programs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/roadlens)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/roadlens)

set_target_properties(roadlens_client PROPERTIES EXPORT_NAME client)
set_target_properties(roadlens_proto PROPERTIES EXPORT_NAME proto)
target_compile_features(roadlens_client INTERFACE cxx_std_20)
install(TARGETS roadlens_client roadlens_proto EXPORT roadlens-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${header_folder})
install(EXPORT roadlens-targets NAMESPACE roadlens::
        DESTINATION ${config_folder})

set(headers client.h credits.h errors.h options.h tick_stream.h)
list(TRANSFORM headers PREPEND client/cpp/)
install(FILES ${headers} DESTINATION ${header_folder}/client/cpp)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/roadlens/v1
        DESTINATION ${header_folder} FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/roadlens DESTINATION ${CMAKE_INSTALL_DATADIR}/roadlens/proto)

write_basic_package_version_file(roadlens-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES cmake/roadlens-config.cmake
              ${PROJECT_BINARY_DIR}/roadlens-config-version.cmake
        DESTINATION ${config_folder})
