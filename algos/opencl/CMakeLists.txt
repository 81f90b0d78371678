hb_opencl_sources(bands.c)

# Oclgrind stands in for the OpenCL library. It reports faults only as text, and cannot precede the sanitizers.
find_program(OCLGRIND oclgrind)
if(HETBENCH_TESTS AND HB_HAVE_OPENCL AND OCLGRIND AND NOT HETBENCH_SANITIZE)
  add_executable(test_oclgrind test.c)
  target_link_libraries(test_oclgrind PRIVATE hb_conformance OpenCL::OpenCL)
  set_target_properties(test_oclgrind PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME oclgrind COMMAND ${OCLGRIND} --check-api --data-races --uniform-writes
    --local-mem-size 16384 $<TARGET_FILE:test_oclgrind> opencl)
  set_tests_properties(oclgrind PROPERTIES LABELS opencl TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive
    FAIL_REGULAR_EXPRESSION "Oclgrind - |OCLGRIND FATAL|Kernel: ")
endif()
