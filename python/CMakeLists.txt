# The package is assembled in python/bitkin of the build folder, where it can be imported, and installed from there.
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR NOT Kokkos_ENABLE_SERIAL)
  message(FATAL_ERROR "The Python package needs a Kokkos with Serial and without a GPU back end; it uses tensor cores anyway.")
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
bitkin_require(Python_FOUND "The headers of Python 3.10 or later" python3-dev)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE)
set(nanobind_DIR "${nanobind_folder}" CACHE PATH "That of Python_EXECUTABLE" FORCE)
find_package(nanobind CONFIG REQUIRED)
find_library(OPENBLAS_LIBRARY libopenblas.so.0)
bitkin_require(OPENBLAS_LIBRARY OpenBLAS libopenblas0-pthread)

set(package ${CMAKE_CURRENT_BINARY_DIR}/bitkin)
file(MAKE_DIRECTORY ${package})
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE native/analyses.cpp native/call.cpp native/files.cpp
                    native/genotypes.cpp native/matrices.cpp native/module.cpp native/simulation.cpp)
bitkin_target(_core)
target_link_libraries(_core PRIVATE bitkin::io)
# Another module's Kokkos or CUDA runtime must not take the place of ours.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# Its own ranks.cpp is compiled without MPI, which a wheel cannot bring.
add_executable(packaged_command ../app/main.cpp ../app/batch/ranks.cpp)
bitkin_target(packaged_command)
target_link_libraries(packaged_command PRIVATE bitkin_app)
target_link_options(packaged_command PRIVATE -s LINKER:--as-needed)
set_target_properties(packaged_command PROPERTIES OUTPUT_NAME bitkin EXPORT_COMPILE_COMMANDS OFF)

# dlopen looks here too: for the package's own OpenBLAS, and for the cuBLAS of the extra `cuda`.
set_target_properties(_core packaged_command PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                      RUNTIME_OUTPUT_DIRECTORY ${package} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON
                      INSTALL_RPATH "$ORIGIN;$ORIGIN/../nvidia/cu13/lib")
configure_file(${OPENBLAS_LIBRARY} ${package}/libopenblas.so.0 COPYONLY)

file(GLOB sources bitkin/*.py bitkin/py.typed)
foreach(source ${sources})
  configure_file(${source} ${package} COPYONLY)
endforeach()
nanobind_add_stub(python_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)
add_custom_target(python_package ALL DEPENDS packaged_command python_stub)

install(DIRECTORY ${package} DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT python EXCLUDE_FROM_ALL
        PATTERN __pycache__ EXCLUDE)
