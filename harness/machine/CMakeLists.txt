add_subdirectory(meters)

find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

foreach(library benchmark hwloc jansson libarchive sqlite3)
  pkg_check_modules(RECORDED_${library} QUIET ${library})
  string(APPEND library_versions "{\"${library}\", \"${RECORDED_${library}_VERSION}\"}, ")
endforeach()
configure_file(configuration.h.in configuration.h @ONLY)

# Runs at every build, since a commit or an edit changes nothing that CMake watches.
set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.c)
add_custom_target(hb_commit
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake
  BYPRODUCTS ${commit_source} VERBATIM)

add_library(hb_machine STATIC
  blas.c build.c ceilings.c conditions.c cores.c host.c load.c topology.c tuning.c usage.c warnings.c ${commit_source})
add_dependencies(hb_machine hb_commit)
target_include_directories(hb_machine PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hb_machine PRIVATE HB_SANITIZED=$<BOOL:${HETBENCH_SANITIZE}>)
target_link_libraries(hb_machine
  PUBLIC hb_meters hb_results
  PRIVATE hb_ceilings OpenMP::OpenMP_C PkgConfig::HWLOC PkgConfig::OPENBLAS)

hb_test(machine SOURCES test.c LIBRARIES hb_machine hb_fake_sysfs)
