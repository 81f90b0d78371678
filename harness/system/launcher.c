#include "harness/system/launcher.h"

#include "harness/system/programs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PROGRAM "mpirun"

hb_status hb_default_launcher_available(void) {
    return hb_program_available(DEFAULT_PROGRAM, "install openmpi-bin, or give --launcher");
}

static bool skip(const char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

/* Copies one word to *out, and moves both cursors past it. False if it leaves a quote open. */
static bool copy_word(const char **text, char **out, int ranks, int threads) {
    char quote = 0;
    while (**text && (quote || !isspace((unsigned char)**text))) {
        const bool is_ranks = skip(text, "{ranks}");
        if (is_ranks || skip(text, "{threads}")) {
            *out += sprintf(*out, "%d", is_ranks ? ranks : threads);
            continue;
        }
        const char byte = *(*text)++;
        if (byte == '\\' && **text && (!quote || (quote == '"' && strchr("\"\\$`", **text)))) {
            *(*out)++ = *(*text)++;
        } else if (byte == quote) {
            quote = 0;
        } else if (!quote && (byte == '\'' || byte == '"')) {
            quote = byte;
        } else {
            *(*out)++ = byte;
        }
    }
    *(*out)++ = '\0';
    return !quote;
}

hb_status hb_launcher_words(hb_arena *arena, const char *launcher, int ranks, int threads,
                            char *const *command, char ***words) {
    const char *text = launcher ? launcher : DEFAULT_PROGRAM " -n {ranks}";
    const int64_t length = (int64_t)strlen(text);
    int64_t extra = 0, count = 0;
    while (command[extra]) {
        extra++;
    }
    char *out;
    HB_TRY(HB_NEW(arena, out, 2 * length + 1)); /* no int has twice as many digits as {ranks} has letters */
    HB_TRY(HB_NEW(arena, *words, length + extra + 1));
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        (*words)[count++] = out;
        if (!copy_word(&text, &out, ranks, threads)) {
            return HB_FAIL(HB_BAD_INPUT, "the launcher leaves a quote open: %s", launcher);
        }
    }
    memcpy(*words + count, command, (size_t)extra * sizeof *command);
    return count ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the launcher names no program");
}

void hb_launcher_set_environment(void) {
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"}, /* Open MPI 4 */
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}, /* Open MPI 5 */
        {"PRTE_MCA_hwloc_default_binding_policy", "none"},
    };
    for (size_t i = 0; i < HB_COUNT(settings); i++) {
        setenv(settings[i][0], settings[i][1], 0);
    }
}
