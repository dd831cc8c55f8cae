add_subdirectory(traffic)

roadlens_library(client roadlens_proto absl::status absl::statusor absl::cord)
set_target_properties(roadlens_client PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_subdirectory(drive)
