#include "core/system/git.h"

#include "core/files.h"
#include "core/system/log.h"
#include "core/system/process.h"
#include "core/system/words.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Gives the output without its last line end, and on failure git's own words. It may hold NULs. */
static hb_status git(hb_arena *arena, const char *folder, hb_texts arguments, char **output, size_t *size) {
    hb_launch launch = {.output = memfd_create("output", MFD_CLOEXEC),
                        .errors = memfd_create("errors", MFD_CLOEXEC)};
    HB_EACH (word, HB_WORDS("git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-C", folder)) {
        HB_ADD(arena, launch.words, word);
    }
    HB_EACH (word, arguments) {
        HB_ADD(arena, launch.words, word);
    }
    hb_process process;
    hb_status status = hb_process_start(&launch, &process);
    if (status == HB_OK) {
        hb_process_wait(&process, INFINITY);
        hb_process_finish(&process);
        char complaint[HB_LOG_BYTES];
        hb_log_start(hb_format(arena, "/proc/self/fd/%d", launch.errors), complaint);
        const char *command = arguments.items[*arguments.items[0] == '-']; /* past an option of git itself */
        status = process.status ? HB_FAIL(HB_BAD_INPUT, "git %s: %s", command, complaint) : HB_OK;
    }
    const size_t room = (size_t)hb_max(lseek(launch.output, 0, SEEK_END), 0);
    *output = hb_allocate(arena, room + 1, 1);
    *size = (size_t)hb_max(pread(launch.output, *output, room, 0), 0);
    if (*size && (*output)[*size - 1] == '\n') {
        (*output)[--*size] = '\0';
    }
    close(launch.output);
    close(launch.errors);
    return status;
}

static hb_status ask(hb_arena *arena, const char *folder, hb_texts arguments, const char **answer) {
    char *output;
    size_t size;
    const hb_status status = git(arena, folder, arguments, &output, &size);
    *answer = output;
    return status;
}

static hb_status ask_lines(hb_arena *arena, const char *folder, hb_texts arguments, hb_texts *lines) {
    char *output;
    size_t size;
    *lines = (hb_texts){0};
    HB_TRY(git(arena, folder, arguments, &output, &size));
    while (size && output) {
        HB_ADD(arena, *lines, strsep(&output, "\n"));
    }
    return HB_OK;
}

/* Asks at a repository's top, or in the folder that git keeps of a removed submodule. There git refuses to
 * run unless it is given a work tree, since the one on record is gone. */
static hb_status ask_at_top(hb_arena *arena, const char *root, hb_texts arguments, const char **answer) {
    hb_texts words = {0};
    HB_ADD(arena, words, "--work-tree=.");
    HB_EACH (word, arguments) {
        HB_ADD(arena, words, word);
    }
    return ask(arena, root, words, answer);
}

const char *hb_git_head(hb_arena *arena, const char *folder) {
    const char *commit, *edits;
    hb_git_forget_hook();
    if (ask(arena, folder, HB_WORDS("rev-parse", "--verify", "HEAD"), &commit) != HB_OK ||
        ask(arena, folder, HB_WORDS("status", "--porcelain", "--untracked-files=no"), &edits) != HB_OK) {
        return NULL;
    }
    return *edits ? hb_format(arena, "%s-dirty", commit) : commit;
}

hb_status hb_git_root(hb_arena *arena, const char *folder, const char **root) {
    return ask(arena, folder, HB_WORDS("rev-parse", "--show-toplevel"), root);
}

hb_status hb_git_resolve(hb_arena *arena, const char *folder, const char *revision, const char **commit) {
    const char *peeled = hb_format(arena, "%s^{commit}", revision);
    return *revision != '-' && ask(arena, folder, HB_WORDS("rev-parse", "--verify", peeled), commit) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "'%s' is no revision of %s; a shallow clone may need to fetch it",
                         revision, folder);
}

hb_status hb_git_between(hb_arena *arena, const char *folder, const char *first, const char *last,
                         hb_texts *commits) {
    const char *ignored;
    if (ask(arena, folder, HB_WORDS("merge-base", "--is-ancestor", first, last), &ignored) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "%.12s is no ancestor of %.12s", first, last);
    }
    const char *range = hb_format(arena, "%s..%s", first, last);
    return ask_lines(arena, folder, HB_WORDS("rev-list", "--reverse", "--first-parent", range, "--"),
                     commits);
}

hb_texts hb_git_line(hb_arena *arena, const char *folder) {
    hb_texts commits, tips = {0}, words = {0};
    const char *branch;
    if (ask(arena, folder, HB_WORDS("symbolic-ref", "--quiet", "HEAD"), &branch) != HB_OK) {
        (void)ask_lines(arena, folder,
                        HB_WORDS("for-each-ref", "--contains=HEAD", "--format=%(objectname)", "refs/heads"),
                        &tips);
    }
    HB_EACH (word, HB_WORDS("rev-list", "--reverse", "--topo-order", "HEAD")) {
        HB_ADD(arena, words, word);
    }
    HB_EACH (tip, tips) {
        HB_ADD(arena, words, tip);
    }
    (void)ask_lines(arena, folder, words, &commits);
    return commits;
}

hb_texts hb_git_commits(hb_arena *arena, const char *folder) {
    hb_texts commits;
    (void)ask_lines(arena, folder, HB_WORDS("rev-list", "--all"), &commits);
    return commits;
}

const char *hb_git_subject(hb_arena *arena, const char *folder, const char *commit) {
    const char *subject;
    (void)ask(arena, folder, HB_WORDS("log", "-1", "--no-show-signature", "--format=%s", commit, "--"),
              &subject);
    return subject;
}

/* Where git keeps the submodule that the copy has at `path`, or NULL if that lacks its commit. It stays there
 * when it is moved or removed. */
static const char *kept_submodule(hb_arena *arena, const char *root, const char *copy, const char *path) {
    const char *key, *kept, *commit, *said;
    if (ask(arena, copy,
            HB_WORDS("config", "--file=.gitmodules", "--name-only", "--fixed-value", "--get-regexp",
                     "^submodule\\..*\\.path$", path),
            &key) != HB_OK ||
        ask(arena, copy, HB_WORDS("rev-parse", hb_format(arena, "HEAD:%s", path)), &commit) != HB_OK ||
        ask_at_top(arena, root, HB_WORDS("rev-parse", "--absolute-git-dir"), &kept) != HB_OK) {
        return NULL;
    }
    const char *name = hb_after(key, "submodule.");
    kept = hb_format(arena, "%s/modules/%.*s", kept, (int)(strrchr(name, '.') - name), name);
    return ask_at_top(arena, kept, HB_WORDS("cat-file", "-e", commit), &said) == HB_OK ? kept : NULL;
}

/* The user's own copy of a submodule. One that they have not fetched has none, and stays empty as theirs is.
 */
static const char *find_submodule(hb_arena *arena, const char *root, const char *copy, const char *path) {
    const char *staged;
    if (access(hb_format(arena, "%s/%s/.git", root, path), F_OK) == 0) {
        return hb_format(arena, "%s/%s", root, path);
    }
    (void)ask(arena, root, HB_WORDS("ls-files", "--stage", "--", path), &staged);
    return hb_after(staged, "160000 ") ? NULL : kept_submodule(arena, root, copy, path);
}

static hb_status check_out_submodules(hb_arena *arena, const char *root, const char *commit,
                                      const char *copy) {
    char *entries;
    size_t size;
    HB_TRY(git(arena, copy, HB_WORDS("ls-tree", "-r", "-z", commit), &entries, &size));
    for (const char *entry = entries; entry < entries + size; entry += strlen(entry) + 1) {
        const char *id = hb_after(entry, "160000 commit "), *path = strchr(entry, '\t') + 1;
        const char *source = id ? find_submodule(arena, root, copy, path) : NULL;
        if (source) {
            HB_TRY(hb_git_check_out(source, hb_format(arena, "%.*s", (int)(path - 1 - id), id),
                                    hb_format(arena, "%s/%s", copy, path)));
        }
    }
    return HB_OK;
}

static hb_status write_lines(hb_arena *arena, const char *copy, const char *name, const char *lines) {
    hb_string_buffer *buffer = hb_string_buffer_open(arena);
    fprintf(buffer->stream, "%s%s", lines, *lines ? "\n" : "");
    return hb_string_buffer_save(buffer, hb_format(arena, "%s/.git/%s", copy, name));
}

/* The copy reads the user's objects where they lie, and has their tags, for a build that runs `git describe`.
 * `git clone --shared` would do the same, but not for a shallow clone. */
static hb_status share_history(hb_arena *arena, const char *root, const char *copy) {
    const char *home, *format, *tags, *said;
    char *shallow;
    size_t size;
    HB_TRY(ask_at_top(arena, root, HB_WORDS("rev-parse", "--git-common-dir"), &home));
    home = *home == '/' ? home : hb_format(arena, "%s/%s", root, home);
    HB_TRY(ask_at_top(arena, root, HB_WORDS("rev-parse", "--show-object-format"), &format));
    HB_TRY(ask_at_top(arena, root, HB_WORDS("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"),
                      &tags));
    HB_TRY(ask(arena, ".", HB_WORDS("init", "--quiet", "--object-format", format, "--", copy), &said));
    HB_TRY(write_lines(arena, copy, "objects/info/alternates", hb_format(arena, "%s/objects", home)));
    HB_TRY(write_lines(arena, copy, "packed-refs", tags));
    return hb_read_file(arena, hb_format(arena, "%s/shallow", home), &shallow, &size) == HB_OK
               ? write_lines(arena, copy, "shallow", hb_trim(shallow))
               : HB_OK;
}

hb_status hb_git_check_out(const char *root, const char *commit, const char *copy) {
    HB_SCOPED_ARENA(scratch);
    const char *said, *earlier;
    HB_TRY(share_history(&scratch, root, copy));
    if (ask_at_top(&scratch, root, HB_WORDS("config", "--get-regexp", "^remote\\..*\\.promisor$"), &said) ==
        HB_OK) {
        /* A partial clone fetches a commit's files only when it reads them itself. */
        HB_TRY(ask_at_top(&scratch, root, HB_WORDS("archive", "--output=/dev/null", commit), &said));
    }
    (void)ask(&scratch, copy, HB_WORDS("rev-parse", "--verify", "--quiet", "HEAD"), &earlier);
    HB_TRY(ask(&scratch, copy, HB_WORDS("checkout", "--quiet", "--force", "--detach", commit), &said));
    /* Few builds notice every change, such as one of a flag, so none may find another commit's products. */
    HB_TRY(hb_same(earlier, commit) ? HB_OK
                                    : ask(&scratch, copy, HB_WORDS("clean", "--quiet", "-ffdx"), &said));
    return check_out_submodules(&scratch, root, commit, copy);
}

void hb_git_forget_hook(void) {
    HB_SCOPED_ARENA(scratch);
    hb_texts names;
    if (!getenv("GIT_DIR") && !getenv("GIT_INDEX_FILE")) {
        return;
    }
    (void)ask_lines(&scratch, ".", HB_WORDS("rev-parse", "--local-env-vars"), &names);
    HB_EACH (name, names) {
        if (!hb_after(name, "GIT_CONFIG")) {
            unsetenv(name);
        }
    }
}
