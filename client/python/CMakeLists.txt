# Assembles the importable package in python/roadlens of the build tree, from
# links to the sources and the programs. proto/ adds the stubs.

set(package ${PROJECT_BINARY_DIR}/python/roadlens)
file(MAKE_DIRECTORY ${package})

file(GLOB stale ${package}/*.py)
if(stale)
  file(REMOVE ${stale})
endif()
file(GLOB entries CONFIGURE_DEPENDS roadlens/*.py roadlens/py.typed)
foreach(entry IN LISTS entries ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/roadlens/data
                                     ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  get_filename_component(name ${entry} NAME)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()

add_custom_target(roadlens_python ALL DEPENDS roadlens_python_stubs)
