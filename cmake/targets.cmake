# roadlens_library(NAME DEPENDENCIES...) makes the static library
# roadlens_NAME from this folder's .cc files, less any *main.cc.
function(roadlens_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "main\\.cc$")
  add_library(roadlens_${name} STATIC ${sources})
  target_link_libraries(roadlens_${name} PUBLIC ${ARGN})
  # It halves a sanitizer's build. Other builds gain more from ccache.
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_precompile_headers(roadlens_${name} PRIVATE
      <algorithm> <functional> <map> <memory> <mutex> <span> <glm/glm.hpp>
      <absl/container/flat_hash_map.h> <absl/status/statusor.h>
      <absl/strings/str_format.h>
      $<$<STREQUAL:${name},server>:<google/protobuf/message.h$<ANGLE-R>>)
    # These take long to optimize, and little time to run.
    if(name MATCHES "^(assets|server)$")
      target_compile_options(roadlens_${name} PRIVATE -O0)
    endif()
  endif()
endfunction()

# roadlens_tests(NAME DEPENDENCIES...) makes the GoogleTest program NAME_test
# from this folder's .cc files, less any *main.cc. It runs in the project root.
function(roadlens_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "main\\.cc$")
  add_executable(${name}_test ${sources})
  # Test bodies are mostly macros, which are slow to optimize.
  target_compile_options(${name}_test PRIVATE -O1)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock
                                             GTest::gtest_main rapidcheck)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

# roadlens_fuzzer(NAME LIBRARY SOURCES...) makes the program NAME_fuzz in a build
# with Clang and -fsanitize=fuzzer-no-link. Any other only knows how to compile
# its sources, for lint.
function(roadlens_fuzzer name library)
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer")
    add_executable(${name}_fuzz ${ARGN})
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzz OBJECT EXCLUDE_FROM_ALL ${ARGN})
  endif()
  target_link_libraries(${name}_fuzz PRIVATE ${library})
endfunction()

# Adds every subfolder that has a CMakeLists.txt.
function(roadlens_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
