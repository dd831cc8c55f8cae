# Generates the C++ library roadlens_proto, and the Python package roadlens.v1
# in python/ of the build tree.

find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)

set(cpp_root ${PROJECT_BINARY_DIR}/generated)
set(python_root ${PROJECT_BINARY_DIR}/python)
file(MAKE_DIRECTORY ${cpp_root} ${python_root}/roadlens/v1)
file(TOUCH ${python_root}/roadlens/v1/__init__.py)

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     roadlens/v1/*.proto)
set(service roadlens/v1/sensor_service)
set(cpp_files ${cpp_root}/${service}.grpc.pb.cc
              ${cpp_root}/${service}.grpc.pb.h)
set(python_files ${python_root}/${service}_pb2_grpc.py)
foreach(proto IN LISTS protos)
  string(REPLACE ".proto" "" stem ${proto})
  list(APPEND cpp_files ${cpp_root}/${stem}.pb.cc ${cpp_root}/${stem}.pb.h)
  list(APPEND python_files ${python_root}/${stem}_pb2.py
                           ${python_root}/${stem}_pb2.pyi)
endforeach()

add_custom_command(
  OUTPUT ${cpp_files}
  COMMAND protobuf::protoc --cpp_out=${cpp_root} ${protos}
  COMMAND protobuf::protoc --grpc_out=${cpp_root} ${service}.proto
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
  DEPENDS ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the C++ stubs")
add_library(roadlens_proto STATIC ${cpp_files})
target_include_directories(roadlens_proto SYSTEM
                           PUBLIC $<BUILD_INTERFACE:${cpp_root}>)
# So that the installed client links into a simulator's plug-in.
set_target_properties(roadlens_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(roadlens_proto PRIVATE -O1 -w)
target_link_libraries(roadlens_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)

add_custom_command(
  OUTPUT ${python_files}
  COMMAND protobuf::protoc --python_out=${python_root} --pyi_out=${python_root}
          ${protos}
  COMMAND protobuf::protoc --grpc_out=${python_root} ${service}.proto
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_python_plugin>
  DEPENDS ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the Python stubs")
add_custom_target(roadlens_python_stubs ALL DEPENDS ${python_files})
