pkg_check_modules(BENCHMARK REQUIRED IMPORTED_TARGET benchmark)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# Google Benchmark behind C, for both hetbench's worker and libhetbench.
add_library(hb_benchmark STATIC google.cc repeat.c)
target_link_libraries(hb_benchmark PUBLIC hb_core PRIVATE PkgConfig::BENCHMARK)

add_library(libhetbench SHARED answers.c cuda.c loop.c main.c params.c stopwatch.c)
set_target_properties(hb_benchmark hb_core hb_results PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(libhetbench PRIVATE hb_benchmark hb_results PkgConfig::XXHASH ${CMAKE_DL_LIBS})
target_include_directories(libhetbench INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_options(libhetbench PRIVATE LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libhetbench PROPERTIES OUTPUT_NAME hetbench EXPORT_NAME hetbench
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} PUBLIC_HEADER include/hetbench.h
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map INSTALL_RPATH_USE_LINK_PATH ON)

# Both package files find the library from their own place, so that an installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/hetbench)
install(TARGETS libhetbench EXPORT hetbench INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT hetbench NAMESPACE hetbench:: DESTINATION ${package} FILE hetbench-config.cmake)
write_basic_package_version_file(hetbench-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hetbench-config-version.cmake DESTINATION ${package})
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(hetbench.pc.in hetbench.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hetbench.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# For harness/tests/test_header.py and test_formats.py.
if(HETBENCH_TESTS)
  add_library(fake_cuda SHARED tests/fake_cuda.c)
  target_compile_options(fake_cuda PRIVATE -Wno-missing-prototypes)
  set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake)
  add_executable(kernels tests/kernels.c)
  target_link_libraries(kernels PRIVATE libhetbench fake_cuda m)
  add_executable(google_benchmarks tests/google_benchmarks.cc)
  target_link_libraries(google_benchmarks PRIVATE PkgConfig::BENCHMARK)
  set_target_properties(kernels google_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
