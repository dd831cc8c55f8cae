# A project of someone else's, which knows only the installed roadlens.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(roadlens 0.1 REQUIRED)

# Simulators often load their sensors as plug-ins.
add_library(plugin SHARED plugin.cc)
target_link_libraries(plugin PUBLIC roadlens::client)

add_executable(outside main.cc)
target_link_libraries(outside PRIVATE plugin)
