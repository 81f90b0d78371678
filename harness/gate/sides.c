#include "harness/gate/sides.h"

#include "core/files.h"
#include "core/system/git.h"
#include "core/system/process.h"
#include "core/system/words.h"
#include "harness/suites/experiment.h"
#include "harness/suites/suite.h"

#include <ctype.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

/* A word may hold such paths anywhere, as a shell's script or --option=PATH does. */
static const char *word_in(hb_arena *arena, const hb_checkout *checkout, const char *word) {
    const char *moved = "";
    for (const char *root; (root = strstr(word, checkout->root)); word = root + strlen(checkout->root)) {
        const char next = root[strlen(checkout->root)];
        const bool whole = !isalnum((unsigned char)next) && (!next || !strchr("._-+", next));
        moved = hb_format(arena, "%s%.*s%s", moved, (int)(root - word), word,
                          whole ? checkout->copy : checkout->root);
    }
    return *moved         ? hb_format(arena, "%s%s", moved, word)
           : *word == '/' ? hb_in_checkout(arena, checkout, word)
                          : word;
}

/* A full path into the user's project would run their own copy on both sides. Both read one data file. */
static const char *command_in(hb_arena *arena, const hb_checkout *checkout, const char *command,
                              const char *data) {
    hb_texts words;
    if (!command || !checkout || hb_split_words(arena, command, &words) != HB_OK) {
        return command;
    }
    const char *own = hb_quote_words(arena, words);
    for (size_t i = 0; i < words.count; i++) {
        if (!data || !strstr(words.items[i], hb_real_path(arena, data))) {
            words.items[i] = word_in(arena, checkout, words.items[i]);
        }
    }
    const char *moved = hb_quote_words(arena, words);
    return hb_same(moved, own) ? command : moved;
}

static hb_case *case_of_side(hb_arena *arena, const hb_gate_party *side, const hb_case *planned) {
    hb_case *own = hb_duplicate(arena, planned, sizeof *planned);
    const char *data = planned->plan.source.data,
               *other = hb_value_text(hb_values_get(side->contenders, planned->variant));
    own->command = hb_or(other, command_in(arena, side->checkout, planned->command, data));
    if (planned->plan.program) {
        hb_program_plan *plan = own->plan.program = hb_duplicate(arena, planned->plan.program, sizeof *plan);
        plan->folder = hb_in_checkout(arena, side->checkout, plan->folder);
        plan->reference = command_in(arena, side->checkout, plan->reference, data);
    }
    return own;
}

const char *hb_gate_program(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one,
                            hb_gate_side side) {
    const hb_gate_party *party = &gate->sides[side];
    const bool own = hb_same(party->program, gate->sides[HB_CANDIDATE].program);
    return own && !one->planned->command ? hb_in_checkout(arena, party->checkout, party->program)
                                         : party->program;
}

static const char *folder_of(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one,
                             hb_gate_side side) {
    const hb_program_plan *plan = one->sides[side]->plan.program;
    return plan ? plan->folder : hb_in_checkout(arena, gate->sides[side].checkout, ".");
}

static bool is_program(const char *path, struct stat *file) {
    return path && stat(path, file) == 0 && S_ISREG(file->st_mode) && file->st_mode & S_IXUSR;
}

static bool holds_program(const char *folder, const char *name) {
    FTS *tree =
        fts_open((char *const[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    bool found = false;
    struct stat file;
    for (const FTSENT *entry; tree && !found && (entry = fts_read(tree));) {
        found = hb_same(entry->fts_name, name) && is_program(entry->fts_path, &file);
    }
    if (tree) {
        fts_close(tree);
    }
    return found;
}

/* A program outside the baseline's checkout that stands for the project's own, and so serves both sides: one
 * that a build has just written, or an installed namesake of one in the checkout. NULL if the command has
 * none. */
static const char *shared_program(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one) {
    const char *copy = gate->sides[HB_BASELINE].checkout->copy,
               *folder = folder_of(arena, gate, one, HB_BASELINE), *installed = NULL;
    hb_texts words = {0};
    bool reads_copy = false;
    (void)hb_split_words(arena, one->sides[HB_BASELINE]->command, &words);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *path = !i && !strchr(word, '/') ? hb_find_program(arena, word)
                           : *word == '/'           ? word
                                                    : hb_join(arena, folder, "/", word);
        struct stat file;
        if (path && hb_after(hb_real_path(arena, path), copy)) {
            reads_copy |= access(path, F_OK) == 0;
        } else if (is_program(path, &file)) {
            if ((double)file.st_ctim.tv_sec + 1e-9 * (double)file.st_ctim.tv_nsec > gate->opened) {
                return path;
            }
            installed = i ? installed : path;
        }
    }
    return installed && !reads_copy && holds_program(copy, basename(installed)) ? installed : NULL;
}

hb_status hb_gate_check_sides(const hb_gate *gate) {
    bool differ = !gate->sides[HB_BASELINE].checkout;
    HB_EACH (one, gate->cases) {
        differ |= one->planned->command || !hb_same(hb_gate_program(gate->arena, gate, one, HB_BASELINE),
                                                    hb_gate_program(gate->arena, gate, one, HB_CANDIDATE));
    }
    return differ
               ? HB_OK
               : HB_FAIL(
                     HB_BAD_INPUT,
                     "the cases are hetbench's own, and %s is not built in %s: name a suite of your programs",
                     gate->sides[HB_CANDIDATE].program, gate->sides[HB_BASELINE].checkout->root);
}

hb_status hb_gate_set_sides(const hb_gate *gate, hb_gate_case *one) {
    hb_arena *arena = gate->arena;
    const hb_gate_party *baseline = &gate->sides[HB_BASELINE];
    for (hb_gate_side side = 0; side < HB_SIDES; side++) {
        one->sides[side] = case_of_side(arena, &gate->sides[side], one->planned);
    }
    const bool replaced = hb_values_have(baseline->contenders, one->planned->variant);
    const bool calibrating = !baseline->checkout && !baseline->contenders.count &&
                             baseline->program == gate->sides[HB_CANDIDATE].program;
    if (!one->planned->command || !baseline->program || calibrating || replaced) {
        return HB_OK;
    }
    if (hb_same(one->sides[HB_BASELINE]->command, one->sides[HB_CANDIDATE]->command) &&
        hb_same(folder_of(arena, gate, one, HB_BASELINE), folder_of(arena, gate, one, HB_CANDIDATE))) {
        one->obstacle =
            baseline->checkout
                ? hb_format(arena, "it starts outside %s, so both sides would run the same code",
                            baseline->checkout->root)
            : one->planned->plan.program
                ? "both sides ran the same program; give --baseline-commit or --baseline-dir"
                : hb_format(arena, "both sides ran the same command; give --baseline-contender %s=COMMAND",
                            one->planned->variant);
    }
    const char *shared = baseline->checkout ? shared_program(arena, gate, one) : NULL;
    if (shared) {
        one->obstacle = hb_format(
            arena, "both sides would run %s; have the build leave it within the project, and name it there",
            shared);
    }
    return HB_OK;
}

static void warn_of_removed(hb_gate *gate, const hb_experiment *older, const hb_suite *newer) {
    HB_EACH (program, older->of[HB_SET_PROGRAM]) {
        bool kept = false;
        HB_EACH (experiment, newer->experiments) {
            kept |= hb_same(experiment->name, older->name) &&
                    hb_values_have(experiment->of[HB_SET_PROGRAM], program.name);
        }
        if (!kept) {
            HB_ADD(gate->arena, gate->warnings,
                   hb_format(gate->arena, "The baseline's suite has %s in [%s], which this one lacks.",
                             program.name, older->name));
        }
    }
}

void hb_gate_mark_added(hb_gate *gate, const char *suite) {
    HB_SCOPED_ARENA(scratch);
    hb_suite older, newer;
    if (!suite || hb_suite_read(&scratch, suite, &newer) != HB_OK ||
        hb_suite_read(&scratch, hb_in_checkout(&scratch, gate->sides[HB_BASELINE].checkout, suite), &older) !=
            HB_OK) {
        return;
    }
    HB_EACH (experiment, older.experiments) {
        warn_of_removed(gate, experiment, &newer);
    }
    HB_EACH (one, gate->cases) {
        const hb_case *planned = one->planned;
        one->added = gate->sides[HB_BASELINE].checkout && planned->command;
        HB_EACH (experiment, older.experiments) {
            const hb_values commands =
                experiment->of[planned->plan.program ? HB_SET_PROGRAM : HB_SET_CONTENDER];
            one->added &= !(hb_texts_have(planned->plan.experiments, experiment->name) &&
                            hb_values_have(commands, planned->variant));
        }
    }
}

hb_status hb_checkout_open(hb_arena *arena, hb_experiments experiments, const char *folder,
                           const char *revision, hb_gate_party *side) {
    const char *home = hb_experiment_folder(arena, experiments.items[0]), *root;
    hb_git_forget_hook();
    const char *own = hb_real_path(arena, "/proc/self/exe");
    hb_status status = hb_git_root(arena, home, &root);
    status = status == HB_OK ? HB_OK : hb_git_root(arena, ".", &root);
    if (status != HB_OK &&
        !hb_runs_programs(experiments.items[0])) { /* the built-in variants are hetbench's code */
        status = hb_git_root(arena, hb_format(arena, "%.*s", (int)(basename(own) - own), own), &root);
    }
    if (revision) {
        HB_TRY(status);
        HB_TRY(hb_git_resolve(arena, root, revision, &side->commit));
        HB_TRY(hb_git_check_out(root, side->commit, folder));
    } else if (access(hb_format(arena, "%s/", folder), F_OK) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "--baseline-dir %s is no folder", folder);
    }
    hb_checkout *checkout =
        HB_MAKE(arena, hb_checkout, status == HB_OK ? root : home, hb_real_path(arena, folder));
    /* The user may name the copy of the suite's folder, in place of the top of the project. */
    if (!revision && access(hb_in_checkout(arena, checkout, home), F_OK) != 0) {
        checkout->root = home;
    }
    if (revision) { /* the suite's folder may be newer than the commit */
        HB_TRY(hb_make_parents(hb_format(arena, "%s/suite", hb_in_checkout(arena, checkout, home))));
    }
    side->commit = revision ? side->commit : hb_git_head(arena, folder);
    side->checkout = checkout;
    return HB_OK;
}
