/* Where this program came from. */
#pragma once

#include "core/status.h"

#include <jansson.h>

extern const char hb_version[];
extern const char hb_build_type[];

/* HEAD when the program was built, with "-dirty" after edits to tracked files. NULL outside a checkout. */
extern const char *const hb_git_commit;

/* A new object:
 *   version, git_commit (null outside a checkout), build_type, optimised, sanitizers
 *   build_id      a hash of the program's file
 *   compilers     {c, cxx, cuda}, and cuda_architectures in a CUDA build
 *   libraries     {name: version}
 *   blas_kernel   the one that workers use */
hb_status hb_build_describe(json_t **build);

/* A new string: the build_id alone. */
hb_status hb_build_id(json_t **fingerprint);

extern const bool hb_build_optimised, hb_build_sanitized;
