find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Iconv REQUIRED)
pkg_check_modules(DATASETS REQUIRED IMPORTED_TARGET libarchive libxxhash inih zlib)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(hb_datasets STATIC
  array.c blobs.c buffer.c catalogue.c classes.c dataset.c file.c generator.c hash.c idx.c libsvm.c memory.c notes.c npy.c packed.c
  sample.c sparse.c stream.c text.c topics.c vecs.c csv/columns.c csv/layout.c csv/lexer.c csv/plain.c csv/preview.c csv/read.c)
hb_embed(hb_datasets hb_dataset_files catalogue.ini bundled/iris.csv bundled/digits.csv.gz)
target_include_directories(hb_datasets SYSTEM PUBLIC ${CSV_INCLUDE_DIR})
target_link_libraries(hb_datasets PUBLIC hb_core PRIVATE Iconv::Iconv OpenMP::OpenMP_C PkgConfig::DATASETS ${CSV_LIBRARY})

if(HETBENCH_TESTS)
  add_library(hb_datasets_testing STATIC tests/support.c)
  target_link_libraries(hb_datasets_testing PUBLIC hb_datasets PRIVATE PkgConfig::DATASETS PkgConfig::CMOCKA)
endif()
hb_test(datasets SOURCES tests/datasets.c LIBRARIES hb_datasets_testing OpenMP::OpenMP_C)
hb_test(datasets_arrays SOURCES tests/arrays.c LIBRARIES hb_datasets_testing)
hb_test(datasets_csv SOURCES tests/csv.c LIBRARIES hb_datasets_testing)
hb_test(datasets_libsvm SOURCES tests/libsvm.c LIBRARIES hb_datasets_testing)
hb_test(datasets_round_trips SOURCES tests/round_trips.c LIBRARIES hb_datasets_testing)
hb_test(datasets_sparse SOURCES tests/sparse.c LIBRARIES hb_datasets_testing OpenMP::OpenMP_C)
add_subdirectory(fuzz)
