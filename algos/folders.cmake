# What an algorithm's folder calls.

# hb_algorithm_sources(file...) adds to the library; .cu files only where there is CUDA.
function(hb_algorithm_sources)
  if(NOT HB_HAVE_CUDA)
    list(FILTER ARGN EXCLUDE REGEX "\\.cu$")
  endif()
  target_sources(hb_algos PRIVATE ${ARGN})
endfunction()

# hb_opencl_sources(file...) adds to the library where there is OpenCL.
function(hb_opencl_sources)
  if(HB_HAVE_OPENCL)
    target_sources(hb_algos PRIVATE ${ARGN})
  endif()
endfunction()

if(HETBENCH_TESTS)
  add_library(hb_conformance STATIC conformance.c)
  target_link_libraries(hb_conformance PUBLIC hb_algos hb_datasets PkgConfig::CMOCKA)
endif()

# hb_conformance_test(NAME SOURCES file... [LIBRARIES library...] [KINDS large slow])
# Registers a program of conformance.h on each target. KINDS says which heavier tests it has.
function(hb_conformance_test name)
  if(NOT HETBENCH_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;KINDS")
  hb_test(${name} SOURCES ${test_SOURCES} LIBRARIES hb_conformance ${test_LIBRARIES})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  foreach(ranks 1 2 3)
    hb_test_again(${name} mpi-sim ${ranks} "")
  endforeach()
  hb_test_again(${name} gpu 0 "")
  hb_test_again(${name} mpi-gpu 3 "")
  foreach(kind ${test_KINDS})
    hb_test_again(${name} sim 0 ${kind})
    hb_test_again(${name} mpi-sim 2 ${kind})
    hb_test_again(${name} gpu 0 ${kind})
    hb_test_again(${name} mpi-gpu 2 ${kind})
  endforeach()
endfunction()
