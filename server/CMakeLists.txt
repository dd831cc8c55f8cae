find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog CONFIG REQUIRED)

roadlens_library(server roadlens_edits roadlens_map roadlens_proto roadlens_sensor
                 roadlens_town gRPC::grpc++_reflection OpenSSL::Crypto
                 spdlog::spdlog)

add_executable(roadlens-server main.cc)
target_link_libraries(roadlens-server PRIVATE roadlens_server absl::flags
                                              absl::flags_parse)
# A checkpoint's fingerprint holds it.
target_link_options(roadlens_server INTERFACE LINKER:--build-id)

# Sanitizers bring their own allocator.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(roadlens-server PRIVATE PkgConfig::jemalloc)
endif()
