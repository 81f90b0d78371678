# Writes the commit of the checkout at ROOT into OUTPUT, which is left alone while that is the same.

set(commit NULL)
# A copy of the sources unpacked inside some other checkout must not take that one's commit.
if(EXISTS ${ROOT}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=40 --exclude=*
    WORKING_DIRECTORY ${ROOT} OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(described)
    set(commit "\"${described}\"")
  endif()
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/commit.c.in ${OUTPUT} @ONLY)
