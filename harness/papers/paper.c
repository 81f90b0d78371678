#include "harness/papers/paper.h"

#include "harness/papers/keys.h"
#include "harness/plan/suite.h"

#include <inttypes.h>
#include <string.h>

static const char *const scales[] = {"quick", "full"};

typedef struct {
    json_t *paper;
    json_t *lines; /* of the experiments' sections, by name */
    json_t *item;  /* the paper, claim or figure that takes the next key; NULL in any other section */
    hb_key_owner owner;
} reading;

static bool skip(const char **text, const char *word, char after) {
    const size_t length = strlen(word);
    const bool found = strncmp(*text, word, length) == 0 && (*text)[length] == after;
    *text += found ? length + (after != '\0') : 0;
    return found;
}

/* Takes "quick." or "full." off a name, and says whether the name applies at the paper's scale. */
static bool applies(const reading *in, const char **name) {
    for (size_t i = 0; i < HB_COUNT(scales); i++) {
        if (skip(name, scales[i], '.')) {
            return hb_json_is(in->paper, "scale", scales[i]);
        }
    }
    return true;
}

static const json_t *find_item(const json_t *items, const char *field, const char *name) {
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (hb_json_is(json_array_get(items, i), field, name)) {
            return json_array_get(items, i);
        }
    }
    return NULL;
}

static hb_status begin_item(reading *in, hb_key_owner owner, int line, const char *id) {
    json_t *items = json_object_get(in->paper, owner == HB_OF_CLAIM ? "claims" : "figures");
    id += strspn(id, " ");
    if (!*id || find_item(items, "id", id)) {
        return HB_FAIL(HB_BAD_INPUT, "a claim or figure needs a name of its own, as in [claim faster]");
    }
    in->owner = owner;
    in->item = json_pack("{so si}", "id", hb_json_string(id), "line", line);
    return hb_json_append(items, in->item);
}

static hb_status take_section(void *context, int line, const char **name) {
    reading *in = context;
    const bool here = applies(in, name);
    const char *id = *name;
    const hb_key_owner owner = skip(&id, "claim", ' ') || skip(&id, "claim", '\0')     ? HB_OF_CLAIM
                               : skip(&id, "figure", ' ') || skip(&id, "figure", '\0') ? HB_OF_FIGURE
                                                                                       : HB_OF_PAPER;
    in->item = NULL;
    if (here && owner == HB_OF_PAPER) {
        json_object_set_new(in->lines, id, json_integer(line));
        return HB_OK;
    }
    *name = NULL;
    return here ? begin_item(in, owner, line, id) : HB_OK;
}

static hb_status take_pair(void *context, const char **key, const char *value) {
    reading *in = context;
    if (!applies(in, key)) {
        *key = NULL;
    } else if (in->item && (in->owner != HB_OF_PAPER || hb_paper_key_exists(HB_OF_PAPER, *key))) {
        HB_TRY(hb_paper_key_set(in->owner, in->item, *key, value));
        *key = NULL;
    }
    return HB_OK;
}

hb_status hb_paper_blame(const json_t *paper, const json_t *item) {
    return HB_FAIL(HB_BAD_INPUT, "%s:%" PRId64 ": %s: %s", hb_json_text(paper, "file"),
                   hb_json_integer(item, "line"), hb_json_text(item, "id"), hb_error());
}

static hb_status require(const json_t *item, const char *key, bool wanted) {
    if (wanted == (json_object_get(item, key) != NULL)) {
        return HB_OK;
    }
    return HB_FAIL(HB_BAD_INPUT, wanted ? "the key %s is missing" : "the key %s does not go with the others",
                   key);
}

static hb_status check_claim(const json_t *paper, json_t *claim) {
    (void)paper;
    const bool capacity = hb_json_is(claim, "measure", "capacity"),
               share = hb_json_is(claim, "measure", "share");
    HB_TRY(require(claim, "says", true));
    HB_TRY(require(claim, "measure", true));
    HB_TRY(require(claim, "subject", true));
    HB_TRY(require(claim, "baseline", !share));
    HB_TRY(require(claim, "phase", share));
    HB_TRY(require(claim, "threshold", !capacity));
    if (share && hb_json_number(claim, "threshold") > 1) {
        return HB_FAIL(HB_BAD_INPUT, "the threshold of a share is at most 1");
    }
    return capacity ? require(claim, "at", false) : HB_OK;
}

static hb_status check_figure(const json_t *paper, json_t *figure) {
    const json_t *kinds = json_object_get(figure, "kind");
    const char *claim = hb_json_optional(figure, "claim");
    HB_TRY(require(figure, "kind", true));
    HB_TRY(hb_json_names(kinds, "share") ? require(figure, "phase", true) : HB_OK);
    if (claim && !find_item(json_object_get(paper, "claims"), "id", claim)) {
        return HB_FAIL(HB_BAD_INPUT, "there is no [claim %s]", claim);
    }
    if (hb_json_names(kinds, "speedup") || hb_json_names(kinds, "phase-speedup")) {
        HB_TRY(require(figure, "baseline", true));
    }
    return json_object_get(figure, "along") || json_object_get(figure, "at")
               ? HB_OK
               : hb_json_set(figure, "at", json_string("largest"));
}

static hb_status check_experiment_names(const reading *in, const json_t *item) {
    const json_t *names = json_object_get(item, "experiment");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!json_object_get(in->lines, name)) {
            return HB_FAIL(HB_BAD_INPUT, "there is no experiment [%s]", name);
        }
    }
    return HB_OK;
}

static hb_status check_items(const reading *in, const char *list,
                             hb_status (*check)(const json_t *, json_t *)) {
    const json_t *items = json_object_get(in->paper, list);
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (check(in->paper, item) != HB_OK || check_experiment_names(in, item) != HB_OK) {
            return hb_paper_blame(in->paper, item);
        }
    }
    return HB_OK;
}

static hb_status check_paper(const reading *in, const char *file) {
    const json_t *experiments = json_object_get(in->paper, "experiments");
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        const json_t *experiment = json_array_get(experiments, i);
        const char *name = hb_json_text(experiment, "experiment");
        if (!json_object_get(experiment, "data") || !json_object_get(experiment, "algo")) {
            return HB_FAIL(HB_BAD_INPUT, "%s:%" PRId64 ": the experiment [%s] needs algo and data", file,
                           hb_json_integer(in->lines, name), name);
        }
    }
    if (!json_array_size(json_object_get(in->paper, "claims"))) {
        return HB_FAIL(HB_BAD_INPUT, "%s:1: a paper needs a [claim NAME] section, and has none", file);
    }
    HB_TRY(check_items(in, "claims", check_claim));
    return check_items(in, "figures", check_figure);
}

static hb_status read_at_scale(hb_arena *arena, const char *file, const char *scale, json_t **paper) {
    char *name;
    json_t *suite;
    reading in = {.owner = HB_OF_PAPER};
    HB_TRY(hb_arena_printf(arena, &name, "%.*s", (int)strcspn(basename(file), "."), basename(file)));
    HB_TRY(hb_json_own(arena, json_object(), &in.lines));
    HB_TRY(hb_json_own(arena,
                       json_pack("{so so ss s[] s[]}", "name", hb_json_string(name), "file",
                                 hb_json_string(file), "scale", scale, "claims", "figures"),
                       paper));
    in.paper = in.item = *paper;
    const hb_dialect dialect = {"paper", hb_papers, &in, take_section, take_pair};
    HB_TRY(hb_suite_read_as(arena, &dialect, file, &suite));
    HB_TRY(hb_json_set(*paper, "experiments", json_incref(json_object_get(suite, "experiments"))));
    return check_paper(&in, file);
}

hb_status hb_paper_read(hb_arena *arena, const char *name, const char *scale, json_t **paper) {
    const char *other = scales[strcmp(scale, scales[0]) == 0];
    json_t *unused;
    HB_TRY(read_at_scale(arena, name, scale, paper));
    const hb_status status = read_at_scale(arena, name, other, &unused);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s (at --scale %s)", hb_error(), other);
}

hb_status hb_papers_read(hb_arena *arena, const char *name, const char *scale, json_t **papers) {
    json_t *paper;
    HB_TRY(hb_json_own(arena, json_array(), papers));
    if (name) {
        HB_TRY(hb_paper_read(arena, name, scale, &paper));
        return hb_json_append(*papers, json_incref(paper));
    }
    for (const hb_embedded *file = hb_papers; file->name; file++) {
        char *stem;
        HB_TRY(hb_arena_printf(arena, &stem, "%.*s", (int)strcspn(file->name, "."), file->name));
        HB_TRY(hb_paper_read(arena, stem, scale, &paper));
        HB_TRY(hb_json_append(*papers, json_incref(paper)));
    }
    return HB_OK;
}
