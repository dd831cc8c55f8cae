roadlens_subfolders()

find_package(pugixml CONFIG REQUIRED)
roadlens_library(bench roadlens_asset_writer roadlens_bench_peers
                 roadlens_bench_scene roadlens_edits pugixml::pugixml)

add_executable(roadlens-bench main.cc)
target_link_libraries(roadlens-bench PRIVATE roadlens_bench absl::flags
                                             absl::flags_parse absl::flags_usage)
