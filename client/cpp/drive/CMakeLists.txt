roadlens_library(drive roadlens_client roadlens_traffic)

add_executable(roadlens-drive main.cc)
target_link_libraries(roadlens-drive PRIVATE roadlens_drive absl::flags
                                             absl::flags_parse absl::flags_usage)
target_compile_definitions(roadlens-drive
                           PRIVATE ROADLENS_VERSION="${PROJECT_VERSION}")
