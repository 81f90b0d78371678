hb_algorithm_sources(
  lda.c centres.c scatter.c eigen.c reduction.c tridiagonal.c predict.c host.c
  cuda.cu products.cu residues.cu predict_cuda.cu textbook.c check.c outside.c evidence.c)
hb_conformance_test(lda SOURCES test.c KINDS large slow)
hb_test(tridiagonal SOURCES tridiagonal_test.c LIBRARIES hb_algos)
