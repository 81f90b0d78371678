# End-to-end tests of the program. They need a Python that has NumPy, which may not be the first on the PATH.

find_package(Python3 3.10 COMPONENTS Interpreter)

# Sets `python` to the first that has the module, if one does.
function(hb_choose_python module)
  foreach(candidate ${Python3_EXECUTABLE} /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import ${module}" RESULT_VARIABLE lacks_it OUTPUT_QUIET ERROR_QUIET)
    if(NOT lacks_it)
      set(python ${candidate} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

hb_choose_python(numpy)
if(NOT python)
  message(FATAL_ERROR "The tests need Python 3 with NumPy: install python3-numpy, or set Python3_EXECUTABLE")
endif()

# hb_command_test(NAME MODULE [VARIABLE=VALUE...]). A module that skips itself whole is reported as skipped.
function(hb_command_test test module)
  if(module STREQUAL test_recipes) # it needs PyYAML instead, which may be the other Python's
    hb_choose_python(yaml)
  endif()
  add_test(NAME ${test} COMMAND ${python} -B -m unittest -v ${module} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${test} PROPERTIES ENVIRONMENT "HETBENCH=$<TARGET_FILE:hetbench>;${ARGN}" TIMEOUT 600
    SKIP_REGULAR_EXPRESSION "Ran 0 tests in [^A-Z]*(OK|NO TESTS)")
endfunction()

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  string(REPLACE "test_" "command_" test ${name})
  hb_command_test(${test} ${name})
endforeach()
set_property(TEST command_score APPEND PROPERTY ENVIRONMENT FAKE_NVML=$<TARGET_FILE:hb_fake_nvml>)
if(HB_HAVE_OPENCL)
  set_property(TEST command_opencl APPEND PROPERTY ENVIRONMENT FAKE_BOARD=$<TARGET_FILE:fake_board>)
endif()

set_tests_properties(command_clusters command_disks command_growth command_kills PROPERTIES LABELS large)
hb_command_test(command_kills.slow test_kills KILLS=100)
hb_command_test(command_growth.slow test_growth RUNS=2000)
set_tests_properties(command_growth.slow command_kills.slow PROPERTIES LABELS slow)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_executable(fake_machine ../main.c fake_machine.c)
target_compile_definitions(fake_machine PRIVATE $<TARGET_PROPERTY:hetbench,COMPILE_DEFINITIONS>)
target_link_libraries(fake_machine PRIVATE hb_harness)
foreach(name hb_gpu_count hb_gpu_describe hb_open_cuda_device hb_cpu_vectors openblas_get_corename)
  target_link_options(fake_machine PRIVATE LINKER:--wrap=${name})
endforeach()

if(HB_HAVE_CUDA)
  add_executable(gpu_filler gpu_filler.c)
  target_link_libraries(gpu_filler PRIVATE CUDA::cudart_static)
  hb_command_test(command_gpu_memory gpu_memory GPU_FILLER=$<TARGET_FILE:gpu_filler>)
  set_tests_properties(command_gpu_memory PROPERTIES LABELS gpu RUN_SERIAL ON)
endif()

# For scripts/gate-trial: the program's own objects, with extra work put before four of their functions.
add_executable(hetbench_planted EXCLUDE_FROM_ALL ../main.c planted_slowdown.c)
target_compile_definitions(hetbench_planted PRIVATE $<TARGET_PROPERTY:hetbench,COMPILE_DEFINITIONS>)
target_link_libraries(hetbench_planted PRIVATE hb_harness)
target_link_options(hetbench_planted PRIVATE
  LINKER:--wrap=hb_algorithm_run,--wrap=hb_exec_begin,--wrap=hb_phase,--wrap=hb_exec_end)

# For test_green_answers.py: the program's own objects, with shortcuts put into the algorithms' shared loops.
add_executable(planted_shortcuts ../main.c planted_shortcuts.c)
target_compile_definitions(planted_shortcuts PRIVATE $<TARGET_PROPERTY:hetbench,COMPILE_DEFINITIONS>)
target_link_libraries(planted_shortcuts PRIVATE hb_harness)
foreach(name hb_algorithm_run hb_run hb_run_small hb_lloyd_run hb_lloyd_start hb_chain_map hb_ritz_residual
    hb_find_neighbours)
  target_link_options(planted_shortcuts PRIVATE LINKER:--wrap=${name})
endforeach()
