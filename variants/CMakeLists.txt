find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
# Debian keeps LAPACKE apart; other builds of OpenBLAS hold it, and have no lapacke.pc.
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${OPENBLAS_INCLUDE_DIRS} REQUIRED)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas HINTS ${OPENBLAS_LIBRARY_DIRS} REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(hb_variants STATIC
  exec/clock.c dense/dense.c dense/host.c devices/host/device.c devices/sim/device.c comm/exchange.c exec/locking.c exec/memory.c devices/opencl/source.c exec/pass.c
  exec/gather.c exec/relay.c exec/ring.c exec/rows.c exec/session.c exec/sparse.c exec/threads.c exec/transfer.c variant.c)
target_include_directories(hb_variants SYSTEM PUBLIC ${LAPACKE_INCLUDE_DIR})
target_link_libraries(hb_variants PUBLIC hb_core PkgConfig::OPENBLAS ${LAPACKE_LIBRARY}
  PRIVATE OpenMP::OpenMP_C PkgConfig::XXHASH)

# Nothing refers to this file, so the linker would not take it from a library.
if(HETBENCH_SANITIZE)
  target_sources(hb_variants INTERFACE
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${CMAKE_CURRENT_SOURCE_DIR}/leaks.c>)
endif()

target_sources(hb_variants PRIVATE devices/cuda/architectures.c)
hb_test(architectures SOURCES devices/cuda/architectures_test.c LIBRARIES hb_variants)
if(HB_HAVE_CUDA)
  file(CONFIGURE OUTPUT cuda_architectures.h CONTENT "#define HB_CUDA_ARCHITECTURES \"${HB_CUDA_ARCHITECTURES}\"\n")
  set_source_files_properties(devices/cuda/gpu.c PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
  target_sources(hb_variants PRIVATE dense/cuda.c dense/batches.cu dense/substitution.cu dense/symv.cu
    devices/cuda/device.c devices/cuda/gather.cu
    devices/cuda/gpu.c devices/cuda/libraries.c)
  # Nothing refers to the last two, so they are not linked. Naming them puts their folder on dlopen's path.
  target_link_libraries(hb_variants PUBLIC CUDA::cudart_static CUDA::cublas CUDA::cusolver)
  target_link_options(hb_variants INTERFACE LINKER:--as-needed)
else()
  target_sources(hb_variants PRIVATE devices/cuda/absent.c)
endif()

if(HB_HAVE_MPI)
  target_sources(hb_variants PRIVATE comm/mpi.c)
  target_link_libraries(hb_variants PRIVATE MPI::MPI_C)
else()
  target_sources(hb_variants PRIVATE comm/self.c)
endif()

add_subdirectory(ceilings)

if(HB_HAVE_OPENCL)
  target_sources(hb_variants PRIVATE devices/opencl/calls.c devices/opencl/device.c devices/opencl/find.c devices/opencl/program.c)
  target_link_libraries(hb_variants PRIVATE OpenCL::OpenCL)
else()
  target_sources(hb_variants PRIVATE devices/opencl/absent.c)
endif()

if(HETBENCH_TESTS AND HB_HAVE_OPENCL)
  add_library(fake_board MODULE devices/opencl/fake_board.c)
  target_link_libraries(fake_board PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
endif()

if(HETBENCH_TESTS)
  hb_test(variants LIBRARIES hb_variants SOURCES exec/tests/main.c exec/tests/accounts.c exec/tests/passes.c
    exec/tests/ring.c exec/tests/rows.c exec/tests/transfers.c)
  hb_test_again(variants mpi-sim 2 "")
  hb_test_again(variants mpi-sim 3 "")
  hb_test(dense SOURCES dense/test.c LIBRARIES hb_variants)
  hb_test_again(dense gpu 0 "")
  add_test(NAME starts_without_cublas COMMAND ldd $<TARGET_FILE:hetbench>)
  set_tests_properties(starts_without_cublas PROPERTIES FAIL_REGULAR_EXPRESSION "libcublas|libcusolver")
endif()
