/* What a rank needs on another host than the driver's, where a launcher may start it as ssh would: with a
 * login's environment, in the home folder, from that host's copy of the program. */
#pragma once

#include "harness/workloads/builtin/worker/channel.h"
#include "variants/comm.h"

/* For the driver. */
hb_status hb_origin_describe(hb_arena *arena, hb_origin **origin);

/* Whether this process is on another host than the driver. False for NULL. */
bool hb_is_remote(const hb_origin *origin);

/* On another host: refuses another build, and takes on the driver's folder and those of its variables that
 * are not set here. Libraries read theirs as they load, so `changed` asks for a new start. */
hb_status hb_origin_adopt(const hb_origin *origin, bool needs_folder, bool *changed);

/* Every rank: describes the ranks' hosts, but for the driver's. */
hb_status hb_remote_hosts(hb_arena *arena, const hb_comm *comm, const hb_origin *origin, hb_hosts *hosts);
