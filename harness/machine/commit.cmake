# Writes the commit of the checkout at ROOT into OUTPUT, which is left alone while that is the same.

# `git describe --dirty` would rewrite the user's index.
function(ask_git answer)
  execute_process(COMMAND git --no-optional-locks ${ARGN}
    WORKING_DIRECTORY ${ROOT} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

set(commit NULL)
# A copy of the sources unpacked inside some other checkout must not take that one's commit.
if(EXISTS ${ROOT}/.git)
  ask_git(head rev-parse --verify HEAD)
  ask_git(edits status --porcelain --untracked-files=no)
  if(head AND edits)
    set(commit "\"${head}-dirty\"")
  elseif(head)
    set(commit "\"${head}\"")
  endif()
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/commit.c.in ${OUTPUT} @ONLY)
