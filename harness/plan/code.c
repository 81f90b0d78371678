#include "harness/plan/code.h"

#include "core/files.h"
#include "core/fingerprint.h"
#include "core/system/scratch.h"
#include "core/system/words.h"
#include "harness/suites/experiment.h"
#include "harness/workloads/program/sample.h"

#include <unistd.h>

const char *hb_in_checkout(hb_arena *arena, const hb_checkout *checkout, const char *path) {
    const char *rest = checkout ? hb_after(hb_real_path(arena, path), checkout->root) : NULL;
    return rest && strchr("/", *rest) ? hb_format(arena, "%s%s", checkout->copy, rest) : path;
}

static hb_status run_build(hb_arena *arena, const char *command, const char *folder,
                           const hb_checkout *checkout) {
    hb_launch launch = {.folder = folder, .output = STDERR_FILENO, .errors = STDERR_FILENO};
    hb_process process;
    if (checkout) {
        HB_ADD(arena, launch.variables, hb_format(arena, "HETBENCH_CHECKOUT=%s", checkout->copy));
    }
    HB_TRY(hb_split_words(arena, command, &launch.words));
    if (hb_watched_run(launch, INFINITY, &process) != HB_OK) {
        return HB_FAIL(HB_FAILED, "the build in %s failed: %s", folder, hb_error());
    }
    return process.status ? HB_FAIL(HB_FAILED, "the build in %s failed: `%s` %s", folder, command,
                                    hb_process_ending(arena, &process))
                          : HB_OK;
}

hb_status hb_run_builds(hb_experiments experiments, const hb_checkout *checkout) {
    HB_SCOPED_ARENA(scratch);
    hb_texts done = {0};
    hb_forget_saved_samples();
    HB_EACH (experiment, experiments) {
        const char *command = hb_setting_text(experiment, HB_SET_BUILD);
        if (command && !hb_texts_have(done, command)) {
            HB_ADD(&scratch, done, command);
            HB_TRY(run_build(&scratch, command,
                             hb_in_checkout(&scratch, checkout, hb_experiment_folder(&scratch, experiment)),
                             checkout));
        }
    }
    return HB_OK;
}

/* Other words may name files that it writes. So only programs count, and a script straight after its
 * interpreter. */
const char *hb_code_id(hb_arena *arena, const hb_case *one, hb_map *files) {
    const hb_program_plan *plan = one->plan.program;
    hb_texts words;
    if (!one->command || hb_split_words(arena, one->command, &words) != HB_OK) {
        return NULL;
    }
    const char *facts = one->command;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i],
                   *path = plan && *word != '/' ? hb_format(arena, "%s/%s", plan->folder, word) : word;
        const bool script =
            i == 1 && !strchr(words.items[0], '/') && !(plan && hb_same(word, plan->answer_file));
        if (script || access(path, X_OK) == 0) {
            hb_map_entry *file = hb_map_at(arena, files, path);
            file->value = file->value ? file->value : (char *)hb_file_fingerprint(arena, path);
            facts = hb_join(arena, facts, " ", file->value);
        }
    }
    return hb_fingerprint(arena, facts, strlen(facts));
}
