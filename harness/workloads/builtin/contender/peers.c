#include "harness/workloads/builtin/contender/peers.h"

#include "core/files.h"

#include <unistd.h>

static hb_status find_folder(hb_arena *arena, const char **folder) {
    static const char *const places[] = {"hetbench-peers" /* in a build folder */, HB_INSTALLED_PEERS};
    const char *program = hb_real_path(arena, "/proc/self/exe");
    for (size_t i = 0; i < HB_COUNT(places); i++) {
        *folder = hb_format(arena, "%.*s%s", (int)(basename(program) - program), program, places[i]);
        if (access(*folder, F_OK) == 0) {
            return HB_OK;
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "{peers} is not at %s; `cmake --install` puts it there", *folder);
}

hb_status hb_peers_expand(hb_arena *arena, hb_texts words) {
    for (size_t i = 0; i < words.count; i++) {
        const char *rest = hb_after(words.items[i], "{peers}"), *folder;
        if (rest) {
            HB_TRY(find_folder(arena, &folder));
            words.items[i] = hb_format(arena, "%s%s", folder, rest);
        }
    }
    return HB_OK;
}
