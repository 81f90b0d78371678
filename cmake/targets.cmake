# Helpers for each folder's CMakeLists.txt.

if(HETBENCH_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  # cmocka 2 deprecates macros that have no other name in cmocka 1.
  target_compile_options(PkgConfig::CMOCKA INTERFACE -Wno-deprecated-declarations)
endif()

set(HB_TEST_SECONDS 600)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(HB_TEST_SECONDS 3600)
endif()

# hb_test(NAME SOURCES file... LIBRARIES library... [LABELS label...])
# A cmocka program, build/tests/NAME. Exit status 77 means skipped.
function(hb_test name)
  if(NOT HETBENCH_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${test_LIBRARIES} PkgConfig::CMOCKA)
  set_target_properties(test_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" SKIP_RETURN_CODE 77 TIMEOUT ${HB_TEST_SECONDS})
endfunction()

# More ranks than cores, unbound, and as root. As options, these would stop other MPIs' launchers.
set(HB_OPEN_MPI_SETTINGS OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none)

# hb_test_again(NAME TARGET RANKS KIND)
# Runs a test program once more with the arguments TARGET and KIND_*, under MPI unless RANKS is 0.
function(hb_test_again program target ranks kind)
  set(name ${program}.${target})
  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:test_${program}> ${target})
  if(ranks)
    if(NOT HB_HAVE_MPI)
      return()
    endif()
    string(APPEND name .${ranks})
    list(PREPEND command ${MPIEXEC_EXECUTABLE} -n ${ranks})
  endif()
  if(kind)
    string(APPEND name .${kind})
    list(APPEND command "${kind}_*")
  endif()
  add_test(NAME ${name} COMMAND ${command})
  set_tests_properties(${name} PROPERTIES LABELS "${kind};${target}" SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "OMP_WAIT_POLICY=passive;${HB_OPEN_MPI_SETTINGS}")
  if(ranks) # waiting ranks spin, which would starve a test that ran beside them
    set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks})
  endif()
endfunction()

# hb_embed(TARGET SYMBOL file...)
# Compiles files into TARGET as `const hb_embedded SYMBOL[]` (core/embedded.h), named by base name.
function(hb_embed target symbol)
  set(paths)
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    list(APPEND paths ${path})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} "-DFILES=${paths}" -DOUTPUT=${source}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
