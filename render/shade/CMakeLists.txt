roadlens_library(shade roadlens_raster)

# With generic tuning GCC copies structs of vectors 16 bytes at a time, and the
# 32-byte loads that follow stall. This adds no instruction set.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(roadlens_shade PRIVATE -mtune=icelake-server)
endif()
