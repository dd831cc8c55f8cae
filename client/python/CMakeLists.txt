# Assembles the importable package in python/roadlens of the build tree, from
# links to the sources and the programs. proto/ adds the stubs.

set(package ${PROJECT_BINARY_DIR}/python/roadlens)
file(CONFIGURE OUTPUT ${package}/version.py
     CONTENT "VERSION = \"${PROJECT_VERSION}\"\n")
include(wheel.cmake)
if(SKBUILD)
  return()
endif()

file(GLOB present ${package}/*)
foreach(entry IN LISTS present)
  if(IS_SYMLINK ${entry})
    file(REMOVE ${entry})
  endif()
endforeach()
file(GLOB entries CONFIGURE_DEPENDS roadlens/*.py roadlens/py.typed
     roadlens/*/__init__.py)
list(TRANSFORM entries REPLACE "(/python/roadlens/[a-z_]+)/__init__.py$" "\\1")
foreach(entry IN LISTS entries ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/roadlens/data
                                     ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  get_filename_component(name ${entry} NAME)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

# The roadlens command, for ./dev and the tests. pip writes its own.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/command/roadlens
     CONTENT "#!/bin/sh\nexec python -m roadlens \"$@\"\n" @ONLY)
file(COPY ${PROJECT_BINARY_DIR}/command/roadlens
     DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                      GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

add_custom_target(roadlens_python ALL DEPENDS roadlens_python_stubs)
