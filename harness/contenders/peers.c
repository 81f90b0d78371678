#include "harness/contenders/peers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

hb_status hb_peers_expand(hb_arena *arena, char **word) {
    static const char mark[] = "{peers}";
    static const char *const places[] = {"hetbench-peers" /* in a build folder */, HB_INSTALLED_PEERS};
    if (strncmp(*word, mark, strlen(mark)) != 0) {
        return HB_OK;
    }
    char *program = realpath("/proc/self/exe", NULL), *folder = NULL;
    HB_TRY(program ? hb_arena_own(arena, program, free) : HB_FAIL(HB_FAILED, "cannot find this program"));
    for (size_t i = 0; i < HB_COUNT(places); i++) {
        HB_TRY(hb_arena_printf(arena, &folder, "%.*s%s", (int)(basename(program) - program), program,
                               places[i]));
        if (access(folder, F_OK) == 0) {
            return hb_arena_printf(arena, word, "%s%s", folder, *word + strlen(mark));
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "%s is not at %s; `cmake --install` puts it there", mark, folder);
}
