cmake_minimum_required(VERSION 3.25)
project(roadlens VERSION 0.1.0 LANGUAGES NONE)

option(ROADLENS_TESTS "Build the tests and benchmarks" ON)
option(ROADLENS_WERROR "Treat compiler warnings as errors" ON)
option(ROADLENS_CLIENT_ONLY "Make only the Python client, with no compiler" OFF)

if(ROADLENS_CLIENT_ONLY)
  add_subdirectory(client/python)
  return()
endif()

enable_language(C CXX)
include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

find_package(absl CONFIG REQUIRED)
find_package(glm CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_subdirectory(core)
add_subdirectory(map)
add_subdirectory(render)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client/cpp)
add_subdirectory(client/python)

if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(ROADLENS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
