file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(wire_bench ${sources} ../goals.cc ../report.cc)
pkg_check_modules(wire_peers REQUIRED IMPORTED_TARGET libdeflate libturbojpeg)
target_link_libraries(wire_bench PRIVATE roadlens_bench_scene roadlens_drive
  roadlens_server absl::flags absl::flags_parse absl::flags_usage
  PkgConfig::wire_peers)

# The server's own allocator, as it decides what parsing costs.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(wire_bench PRIVATE PkgConfig::jemalloc)
endif()
