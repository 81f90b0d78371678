cmake_minimum_required(VERSION 3.22)
project(hetbench VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/options.cmake)
include(cmake/accelerators.cmake)
include(cmake/targets.cmake)

add_subdirectory(core)
add_subdirectory(variants)
add_subdirectory(algos)
add_subdirectory(datasets)
add_subdirectory(results)
add_subdirectory(plots)
add_subdirectory(harness)

include(cmake/install.cmake)
