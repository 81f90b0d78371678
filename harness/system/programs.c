#include "harness/system/programs.h"

#include "core/arena.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

hb_status hb_program_available(const char *program, const char *fix) {
    HB_SCOPED_ARENA(scratch);
    const char *search = getenv("PATH");
    char *folders, *path;
    HB_TRY(hb_arena_printf(&scratch, &folders, "%s", search ? search : "/bin:/usr/bin"));
    while (folders) {
        HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s", strsep(&folders, ":"), program));
        if (access(path, X_OK) == 0) {
            return HB_OK;
        }
    }
    return HB_FAIL(HB_UNAVAILABLE, "%s is not on the PATH; %s", program, fix);
}

hb_status hb_restart(const char *command, int count, char *const *arguments) {
    HB_SCOPED_ARENA(scratch);
    char **words;
    HB_TRY(HB_NEW(&scratch, words, count + 3));
    words[0] = program_invocation_name;
    words[1] = (char *)command;
    memcpy(words + 2, arguments, (size_t)count * sizeof *words);
    execvp(words[0], words);
    return HB_FAIL(HB_FAILED, "cannot start %s again: %s", words[0], strerror(errno));
}
