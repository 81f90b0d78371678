hb_algorithm_sources(svm.c prepare.c guess.c model.c train.c factor.c features.c solve.c compress.c newton.c predict.c
  rounds.c working_set.c factor_source.c exact_source.c express.c smo_host.c smo_cuda.cu descent_cuda.cu
  comparisons.c columns_host.c sparse_host.c sweep_host.c
  columns_cuda.cu fused_columns.cu fused_sums.cu sparse_cuda.cu features_cuda.cu compress_cuda.cu sweep_cuda.cu products.cu tensor_gram.cu
  textbook.c textbook_kernel.c textbook_solve.c textbook_smo.c check.c check_training.c inspection.c outside.c)
# Loops with a comparison vectorise only if it cannot trap.
set_source_files_properties(columns_host.c factor.c TARGET_DIRECTORY hb_algos PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

if(HETBENCH_TESTS)
  find_library(LIBSVM_LIBRARY svm REQUIRED)
  find_path(LIBSVM_INCLUDE_DIR svm.h PATH_SUFFIXES libsvm REQUIRED)
  hb_conformance_test(svm SOURCES test.c test_defaults.c test_libsvm.c test_smo.c test_support.c
    LIBRARIES ${LIBSVM_LIBRARY} KINDS large slow)
  target_include_directories(test_svm SYSTEM PRIVATE ${LIBSVM_INCLUDE_DIR})
endif()
