/* hetbench list: what exists. */
#include "harness/command.h"

hb_status hb_command_list(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "[algorithms|variants|datasets|suites|runs]", .most_arguments = 1, .shared = HB_WITH_DB};
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    return HB_FAIL(HB_UNAVAILABLE, "this build has nothing to list");
}
