/* Reading a user's repository, through the `git` program. Nothing here writes to it or to its index. */
#pragma once

#include "core/text.h"

/* The commit at the head of the repository that holds a folder, with "-dirty" after edits to tracked files.
 * NULL outside a repository. */
const char *hb_git_head(hb_arena *arena, const char *folder);

/* The top folder of that repository. */
hb_status hb_git_root(hb_arena *arena, const char *folder, const char **root);

hb_status hb_git_resolve(hb_arena *arena, const char *folder, const char *revision, const char **commit);

/* The commits after `first` up to `last`, along first parents, oldest first. */
hb_status hb_git_between(hb_arena *arena, const char *folder, const char *first, const char *last,
                         hb_texts *commits);

/* HEAD and its ancestors, each after its parents. A detached HEAD brings the branches that hold it too.
 * None outside a repository. */
hb_texts hb_git_line(hb_arena *arena, const char *folder);

/* Every commit that a branch or a tag reaches. */
hb_texts hb_git_commits(hb_arena *arena, const char *folder);

/* The first line of a commit's message, or "". */
const char *hb_git_subject(hb_arena *arena, const char *folder, const char *commit);

/* Puts a commit's files, and its submodules', into a repository of their own at `copy`. What was built there
 * stays only if it is of the same commit. */
hb_status hb_git_check_out(const char *root, const char *commit, const char *copy);

/* A git hook sets variables that would point every git command, also a build's, at its own repository. */
void hb_git_forget_hook(void);
