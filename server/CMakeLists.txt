find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

roadlens_library(server roadlens_edits roadlens_map roadlens_proto roadlens_sensor
                 roadlens_town gRPC::grpc++_reflection OpenSSL::SSL
                 absl::flags absl::flags_parse prometheus-cpp::pull spdlog::spdlog)
set_property(SOURCE version.cc PROPERTY COMPILE_DEFINITIONS
             ROADLENS_VERSION="${PROJECT_VERSION}")

add_executable(roadlens-server main.cc)
target_link_libraries(roadlens-server PRIVATE roadlens_server)
# Binding symbols on first use would slow the first call of each kind.
target_link_options(roadlens-server PRIVATE LINKER:-z,now)
# A checkpoint's fingerprint holds it.
target_link_options(roadlens_server INTERFACE LINKER:--build-id)

# Sanitizers bring their own allocator.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(roadlens_server PUBLIC PkgConfig::jemalloc)
  set_property(SOURCE memory.cc PROPERTY COMPILE_DEFINITIONS ROADLENS_JEMALLOC)
endif()
