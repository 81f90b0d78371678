/* Speaking gnuplot's language, and running it. */
#include "plots/figure.h"
#include "plots/words.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Between double quotes gnuplot would run `commands`, so those and its other marks go in as octal. */
static void put_string(FILE *script, const char *text) {
    fputc('"', script);
    for (; *text; text++) {
        const size_t control = hb_control_length(text);
        if (control) {
            fputc(' ', script);
            text += control - 1;
        } else if (strncmp(text, "&#x", 3) == 0) {
            fputs("&\u200B", script); /* the SVG terminal would take it for an entity */
        } else if (strchr("\"'`\\@#;{}", *text)) {
            fprintf(script, "\\0%03o", (unsigned)*text);
        } else {
            fputc(*text, script);
        }
    }
    fputc('"', script);
}

static void put_value(FILE *script, const json_t *value) {
    if (json_is_string(value)) {
        put_string(script, json_string_value(value));
    } else if (json_is_integer(value)) {
        fprintf(script, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else {
        fprintf(script, "%.9e",
                json_number_value(value)); /* without a point, gnuplot would divide as integers */
    }
}

/* The characters that a server's few fonts may lack: those past Cyrillic, but for punctuation and signs. */
static void put_rare_characters(FILE *script, const json_t *variables) {
    char *all = json_dumps(variables, 0);
    bool rare = false;
    fputs("rare = \"", script);
    for (const unsigned char *byte = (unsigned char *)all; byte && *byte; byte++) {
        if ((*byte & 0xC0) != 0x80) {
            rare = *byte >= 0xD4 && !(*byte == 0xE2 && byte[1] <= 0x8B);
        }
        if (rare) {
            fputc(*byte, script);
        }
    }
    fputs("\"\n", script);
    free(all);
}

void hb_gnuplot_assign(FILE *script, const json_t *variables) {
    put_rare_characters(script, variables);
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)variables, name, value) {
        if (!json_is_array(value)) {
            fprintf(script, "%s = ", name);
            put_value(script, value);
            fputc('\n', script);
            continue;
        }
        fprintf(script, "array %s[%zu] = [", name, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ", " : "", script);
            put_value(script, json_array_get(value, i));
        }
        fputs("]\n", script);
    }
}

/* Where no locale is set, as in a container, gnuplot warns of each UTF-8 script. The first setting counts. */
static hb_status list_environment(hb_arena *arena, char ***environment) {
    int64_t count = 0;
    while (environ[count]) {
        count++;
    }
    HB_TRY(HB_NEW(arena, *environment, count + 2));
    **environment = "LC_ALL=C.UTF-8";
    memcpy(*environment + 1, environ, (size_t)count * sizeof *environ);
    return HB_OK;
}

hb_status hb_gnuplot_run(const char *folder, const char *name) {
    HB_SCOPED_ARENA(scratch);
    char *script;
    HB_TRY(hb_arena_printf(&scratch, &script, "./%s.gp", name));
    char *const arguments[] = {"gnuplot", "--default-settings", script, NULL};
    char **environment;
    HB_TRY(list_environment(&scratch, &environment));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    const int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (error) {
        return HB_FAIL(HB_UNAVAILABLE,
                       "no figures were drawn, as gnuplot cannot be run (%s): install gnuplot-nox "
                       "with apt, or gnuplot from conda-forge",
                       strerror(error));
    }
    int outcome;
    while (waitpid(child, &outcome, 0) < 0) {
        if (errno != EINTR) {
            return HB_FAIL(HB_FAILED, "cannot wait for gnuplot: %s", strerror(errno));
        }
    }
    return outcome == 0
               ? HB_OK
               : HB_FAIL(HB_FAILED, "gnuplot failed on %s/%s.gp; it must be version 5.2 or later, with cairo",
                         folder, name);
}
