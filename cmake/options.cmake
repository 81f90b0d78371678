# What a user can choose, and the compiler flags that follow.

foreach(feature CUDA MPI OPENCL)
  set(HETBENCH_${feature} AUTO CACHE STRING "Build with ${feature}: AUTO, ON or OFF")
  set_property(CACHE HETBENCH_${feature} PROPERTY STRINGS AUTO ON OFF)
endforeach()
option(HETBENCH_TESTS "Build the tests (needs cmocka)" OFF)
option(HETBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(HETBENCH_SANITIZE "Build under the address and undefined-behaviour sanitizers" OFF)
option(HETBENCH_FUZZ "Build the parsers' libFuzzer targets, under both sanitizers (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

# Exact answers are defined by unfused arithmetic, so a multiply-add is fused only where the code asks.
set(host_flags -Wall -Wextra -Wshadow -Wformat=2 -ffp-contract=off -fno-math-errno)
# A hot loop then lies the same way in its cache lines, whatever is linked before it. Otherwise a gate would
# blame a change for slowing code that it only moved.
list(APPEND host_flags -falign-functions=64)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  # Otherwise two files' HB_VECTORISED functions of one name would become one.
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-funique-internal-linkage-names>)
  list(APPEND host_flags -Wno-pass-failed) # `omp simd` allows vectors, and does not demand them
endif()
set(cuda_flags -Xcompiler=-Wall,-Wextra)
if(HETBENCH_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
if(HETBENCH_FUZZ)
  list(APPEND host_flags -fsanitize=fuzzer-no-link -g)
endif()
if(HETBENCH_SANITIZE OR HETBENCH_FUZZ)
  list(APPEND host_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
  "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes;-Wvla;-fopenmp-simd>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

find_package(PkgConfig REQUIRED)
