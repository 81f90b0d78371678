hb_algorithm_sources(
  spectral.c report.c graph.c components.c lanczos.c tridiagonal.c basis.c host.c cuda.cu
  textbook.c plain_graph.c subspace.c check.c outside.c check_spectrum.c)

hb_conformance_test(spectral SOURCES test.c KINDS large slow)
hb_conformance_test(spectral_lanczos SOURCES test_lanczos.c)

if(HETBENCH_TESTS)
  pkg_check_modules(ARPACK REQUIRED IMPORTED_TARGET arpack)
endif()
hb_test(spectral_arpack SOURCES test_arpack.c LIBRARIES hb_conformance PkgConfig::ARPACK)
hb_test(spectral_check SOURCES test_check.c LIBRARIES hb_conformance)
