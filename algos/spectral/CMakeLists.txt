hb_algorithm_sources(
  spectral.c report.c graph.c graph_cuda.cu components.c components_cuda.cu
  lanczos.c lanczos_cuda.cu
  tridiagonal.c basis.c host.c cuda.cu chebyshev.c filter.c filter_host.c filter_cuda.cu
  starts_cuda.cu textbook.c plain_graph.c subspace.c check.c outside.c check_spectrum.c)
# Eigenvectors are defined only up to rounding, so the filter may fuse its multiply-adds.
set_source_files_properties(filter_host.c TARGET_DIRECTORY hb_algos PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

hb_conformance_test(spectral SOURCES test.c KINDS large slow)
hb_conformance_test(spectral_lanczos SOURCES test_lanczos.c)

if(HETBENCH_TESTS)
  pkg_check_modules(ARPACK REQUIRED IMPORTED_TARGET arpack)
endif()
hb_test(spectral_arpack SOURCES test_arpack.c LIBRARIES hb_conformance PkgConfig::ARPACK)
hb_test(spectral_check SOURCES test_check.c LIBRARIES hb_conformance)
