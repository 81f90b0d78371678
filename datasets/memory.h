/* Whether data will fit. Under a cgroup an allocation never fails: the process is killed when it uses it. */
#pragma once

#include "core/status.h"

/* HB_BAD_INPUT, with both sizes, unless this process can take `bytes` on top of what it has. A double, so
   that products cannot wrap. */
hb_status hb_check_memory(double bytes);

/* How much more the process can take. `root` is as for hb_memory_quota. */
double hb_memory_room(const char *root);
