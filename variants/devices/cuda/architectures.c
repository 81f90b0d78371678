/* Which GPUs a build has code for. This is known without CUDA, and so without a context on the GPU. */
#include "variants/gpu.h"

#include <stdlib.h>
#include <string.h>

/* Machine code runs on later GPUs of its major version, and PTX on all later GPUs. A letter narrows both:
 * `a` to one GPU, and `f` to its major version. */
static bool entry_serves(const char *entry, int capability) {
    char *rest;
    const long built = strtol(entry, &rest, 10);
    if (rest == entry) {
        return true; /* OFF, where the user's own flags decide */
    }
    const bool has_ptx = *rest != 'f' && strncmp(rest, "-real", strlen("-real")) != 0;
    return *rest == 'a' ? capability == built
                        : capability >= built && (has_ptx || capability / 10 == built / 10);
}

bool hb_architectures_serve(const char *architectures, int capability) {
    for (const char *entry = architectures; entry; entry = strchr(entry, ';')) {
        entry += *entry == ';';
        if (entry_serves(entry, capability)) {
            return true;
        }
    }
    return false;
}
