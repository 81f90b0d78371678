# What `cmake --install` installs, and the packages that CPack makes of it.

include(GNUInstallDirs)
set(shared ${CMAKE_INSTALL_DATADIR}/hetbench)

# The libraries that the build found stay the ones in use: a module's, conda's, or OpenBLAS's OpenMP build.
set_target_properties(hetbench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hetbench)

# The program finds the peers from its own place, so that an installed tree can be moved.
install(DIRECTORY scripts/peers DESTINATION ${shared} PATTERN __pycache__ EXCLUDE)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/peers ${PROJECT_BINARY_DIR}/hetbench-peers SYMBOLIC COPY_ON_ERROR)
file(RELATIVE_PATH peers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/hetbench/peers)
set_property(SOURCE harness/workloads/builtin/contender/peers.c TARGET_DIRECTORY hb_harness
  PROPERTY COMPILE_DEFINITIONS HB_INSTALLED_PEERS="${peers}")

install(DIRECTORY harness/suites harness/papers DESTINATION ${shared} FILES_MATCHING PATTERN *.ini)
install(FILES datasets/catalogue.ini DESTINATION ${shared})
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples TYPE DOC PATTERN build EXCLUDE PATTERN report EXCLUDE PATTERN hetbench.db* EXCLUDE)
install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME hetbench)

# The manual page comes from the program's own help, which is asked for only when installing.
install(CODE "set(PROGRAM [[$<TARGET_FILE:hetbench>]])
  set(VERSION ${PROJECT_VERSION})
  set(MANUALS [[${CMAKE_INSTALL_MANDIR}]])")
install(SCRIPT packaging/manual.cmake)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME hetbench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The hetbench project" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark and reproducibility harness for heterogeneous algorithms")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It measures six machine-learning algorithms on CPUs, GPUs and clusters,
verifies each answer, and stores and draws the results.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(OPENBLAS_LIBRARY_DIRS MATCHES openblas-openmp) # left to itself, apt would pick the build on pthreads
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
endif()
set(recommended ca-certificates curl dataset-fashion-mnist "gnuplot-nox | gnuplot")
if(HB_HAVE_MPI AND MPI_C_LIBRARIES MATCHES openmpi)
  list(APPEND recommended openmpi-bin)
endif()
if(HB_HAVE_CUDA) # a toolkit that came from no package gives dpkg-shlibdeps nothing to name
  set(toolkit ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  list(APPEND recommended libcublas-${toolkit} libcusolver-${toolkit})
endif()
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, python3-numpy")
include(CPack)
