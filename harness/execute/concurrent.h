/* Other hetbench commands that are measuring on this host, whatever their user, scratch folder or database.
 */
#pragma once

#include <stdbool.h>

/* Whether there is one now. From its first call until it ends, this process is one for the others. */
bool hb_concurrent_run_present(void);

#define HB_CONCURRENT_RUN_WARNING                                                                            \
    "shared the machine with another hetbench run, which adds to times and joules: run one at a time"
