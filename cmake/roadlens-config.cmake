# find_package(roadlens) gives roadlens::client, the C++ client, and
# roadlens::proto, the generated messages and stubs alone.

include(CMakeFindDependencyMacro)
# Debian's gRPC package looks for its dependencies with a C compiler.
enable_language(C)
find_dependency(absl CONFIG)
find_dependency(Protobuf)
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/roadlens-targets.cmake)
