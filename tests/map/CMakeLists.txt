roadlens_tests(map roadlens_map)

add_executable(map_bench bench_main.cc xodr.cc)
target_link_libraries(map_bench PRIVATE roadlens_map)

# Only a build with Clang and -fsanitize=fuzzer-no-link makes a program of it.
add_library(map_fuzz_target OBJECT fuzz_main.cc)
target_link_libraries(map_fuzz_target PUBLIC roadlens_map)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer")
  add_executable(map_fuzz)
  target_link_libraries(map_fuzz PRIVATE map_fuzz_target)
  target_link_options(map_fuzz PRIVATE -fsanitize=fuzzer)
endif()
