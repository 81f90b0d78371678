/* hetbench worker: what the driver starts for each of an algorithm's cases. */
#include "harness/workloads/builtin/worker/worker.h"
#include "harness/commands/command.h"

hb_status hb_command_worker(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "FOLDER", .least_arguments = 1, .most_arguments = 1, .shared = HB_WITH_OUT};
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    return hb_worker_run(&call->arena, hb_argument(call), call->out, call->argc - 1, call->argv + 1);
}
