#include "core/embedded.h"

#include <string.h>

const hb_embedded *hb_embedded_find(const hb_embedded *table, const char *name) {
    for (; table->name; table++) {
        if (strcmp(table->name, name) == 0) {
            return table;
        }
    }
    return NULL;
}
