# The component `python`: what a wheel holds besides the package's sources.
# scikit-build-core installs it; a plain `cmake --install` leaves it out.

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package}/v1 DESTINATION roadlens ${in_wheel}
        PATTERN __pycache__ EXCLUDE)
install(FILES ${package}/version.py DESTINATION roadlens ${in_wheel})

if(ROADLENS_CLIENT_ONLY)
  # proto/ needs Debian's protoc. This one comes from PyPI.
  file(GLOB protos ${PROJECT_SOURCE_DIR}/proto/roadlens/v1/*.proto)
  set(protoc ${Python_EXECUTABLE} -m grpc_tools.protoc
             -I${PROJECT_SOURCE_DIR}/proto)
  set(out ${PROJECT_BINARY_DIR}/python)
  execute_process(COMMAND ${protoc} --python_out=${out} --pyi_out=${out} ${protos}
                  COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${protoc} --grpc_python_out=${out}
                          roadlens/v1/sensor_service.proto
                  COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${package}/v1/__init__.py)
  return()
endif()

# Outside a wheel build, as in the tests, the scripts go under the prefix.
if(NOT SKBUILD)
  set(SKBUILD_SCRIPTS_DIR scripts)
endif()
foreach(program IN ITEMS roadlens-server roadlens-drive)
  install(TARGETS ${program} DESTINATION roadlens/bin ${in_wheel})
  install(PROGRAMS run_program.py DESTINATION ${SKBUILD_SCRIPTS_DIR}
          RENAME ${program} ${in_wheel})
endforeach()
