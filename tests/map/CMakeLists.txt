roadlens_tests(map roadlens_map)

add_executable(map_bench bench_main.cc xodr.cc)
target_link_libraries(map_bench PRIVATE roadlens_map)

roadlens_fuzzer(map roadlens_map fuzz_main.cc)
