add_subdirectory(traffic)

roadlens_library(client roadlens_proto absl::status absl::statusor absl::cord)

add_subdirectory(drive)
