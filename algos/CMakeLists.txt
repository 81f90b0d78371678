pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(hb_algos STATIC algorithm.c answer.c checking.c outside.c params.c registry.c score.c verdict.c)
target_link_libraries(hb_algos PUBLIC hb_variants PRIVATE PkgConfig::XXHASH)
hb_embed(hb_algos hb_opencl_files opencl/common.cl knn/opencl.cl kmeans/opencl.cl)

include(folders.cmake)
hb_algorithm_sources(cuda_sort.cu)
hb_conformance_test(algos SOURCES test.c)
hb_conformance_test(sparse SOURCES test_sparse.c KINDS large)
hb_test(score SOURCES score_test.c LIBRARIES hb_algos)

# Folders are found, so that a new algorithm is named only in registry.c.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
