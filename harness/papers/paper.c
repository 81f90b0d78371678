#include "harness/papers/paper.h"

#include "harness/papers/keys.h"
#include "harness/suites/experiment.h"
#include "harness/suites/suite.h"
#include "results/model/record.h"

#include <inttypes.h>

static const char *const scales[] = {"quick", "full"};

/* The paper itself, a claim or a figure, as its keys have described it so far. */
typedef struct {
    hb_key_owner owner;
    const char *id;
    int line;
    hb_values fields;
} section;

typedef struct {
    hb_arena *arena;
    const char *scale;
    hb_values lines; /* of the experiments' sections, by name */
    HB_LIST(section *) items;
    section *current; /* NULL in an experiment, or in a section for the other scale */
    bool shrunk;      /* the quick scale has problems of its own */
} reading;

/* Takes "quick." or "full." off a name, and says whether the name applies at the paper's scale. */
static bool applies(const reading *in, const char **name) {
    for (size_t i = 0; i < HB_COUNT(scales); i++) {
        const char *rest = hb_after(hb_after(*name, scales[i]), ".");
        if (rest) {
            *name = rest;
            return hb_same(in->scale, scales[i]);
        }
    }
    return true;
}

static bool has_item(const reading *in, hb_key_owner owner, const char *id) {
    bool found = false;
    HB_EACH (item, in->items) {
        found |= item->owner == owner && hb_same(item->id, id);
    }
    return found;
}

static hb_status begin_item(reading *in, hb_key_owner owner, int line, const char *id) {
    id += strspn(id, " ");
    if (!*id || has_item(in, owner, id)) {
        return HB_FAIL(HB_BAD_INPUT, "a claim or figure needs a name of its own, as in [claim faster]");
    }
    in->current = HB_MAKE(in->arena, section, owner, id, line,
                          HB_VALUES(in->arena, hb_text("id", id), hb_integer("line", line)));
    HB_ADD(in->arena, in->items, in->current);
    return HB_OK;
}

static hb_status take_section(void *context, int line, const char **name) {
    reading *in = context;
    in->shrunk |=
        hb_after(*name, "quick.") && !hb_after(*name, "quick.claim ") && !hb_after(*name, "quick.figure ");
    const bool here = applies(in, name);
    const char *claim = hb_after(*name, "claim"), *id = hb_or(claim, hb_after(*name, "figure"));
    in->current = NULL;
    if (here && !(id && strchr(" ", *id))) {
        hb_values_set(in->arena, &in->lines, hb_integer(*name, line));
        return HB_OK;
    }
    *name = NULL;
    return here ? begin_item(in, claim ? HB_OF_CLAIM : HB_OF_FIGURE, line, id) : HB_OK;
}

static hb_status take_pair(void *context, const char **key, const char *value) {
    reading *in = context;
    section *item = in->current;
    static const char *const of_size[] = {"quick.rows", "quick.cols", "quick.data", "quick.param", NULL};
    in->shrunk |= hb_position(of_size, *key) >= 0;
    if (!applies(in, key)) {
        *key = NULL;
    } else if (item && (item->owner != HB_OF_PAPER || hb_paper_key_exists(HB_OF_PAPER, *key))) {
        HB_TRY(hb_paper_key_set(in->arena, item->owner, &item->fields, *key, value));
        *key = NULL;
    }
    return HB_OK;
}

hb_status hb_paper_blame(const hb_paper *paper, int64_t line, const char *id) {
    return HB_FAIL(HB_BAD_INPUT, "%s:%" PRId64 ": %s: %s", paper->file, line, id, hb_error());
}

static hb_status require(const char *key, bool given, bool wanted) {
    return given == wanted
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT,
                         wanted ? "the key %s is missing" : "the key %s does not go with the others", key);
}

static hb_status check_experiment_names(const reading *in, hb_texts names) {
    HB_EACH (name, names) {
        if (!hb_values_have(in->lines, name)) {
            return HB_FAIL(HB_BAD_INPUT, "there is no experiment [%s]", name);
        }
    }
    return HB_OK;
}

static hb_status add_claim(const reading *in, const section *item, hb_paper *paper) {
    hb_claim *claim;
    HB_TRY(hb_record_read(in->arena, &hb_claim_type, hb_object(NULL, item->fields), &claim));
    HB_ADD(in->arena, paper->claims, claim);
    const bool capacity = claim->measure == HB_MEASURE_CAPACITY, share = claim->measure == HB_MEASURE_SHARE;
    HB_TRY(require("says", claim->says, true));
    HB_TRY(require("measure", claim->measure, true));
    HB_TRY(require("subject", claim->subject.count, true));
    HB_TRY(require("baseline", claim->baseline.count,
                   claim->measure == HB_MEASURE_METRIC ? claim->baseline.count : !share));
    HB_TRY(require("phase", claim->phase, share));
    HB_TRY(require("metric", claim->metric, claim->measure == HB_MEASURE_METRIC));
    HB_TRY(require("claimed", capacity && claim->claimed.count, false));
    HB_TRY(require("subject-seconds", claim->measure != HB_MEASURE_SPEEDUP && claim->subject_seconds > 0,
                   false));
    if (claim->claimed.count &&
        (claim->claimed.count != 2 || claim->claimed.items[0] > claim->claimed.items[1])) {
        return HB_FAIL(HB_BAD_INPUT, "claimed takes the two ends of a range, as in claimed = 2.0, 4.5");
    }
    claim->threshold =
        isnan(claim->threshold) && claim->claimed.count ? claim->claimed.items[0] : claim->threshold;
    HB_TRY(require("threshold", !isnan(claim->threshold), !capacity));
    if (share && claim->threshold > 1) {
        return HB_FAIL(HB_BAD_INPUT, "the threshold of a share is at most 1");
    }
    HB_TRY(require("at", capacity && claim->at, false));
    return check_experiment_names(in, claim->experiment);
}

static hb_status add_figure(const reading *in, const section *item, hb_paper *paper) {
    hb_paper_figure *figure;
    HB_TRY(hb_record_read(in->arena, &hb_paper_figure_type, hb_object(NULL, item->fields), &figure));
    HB_ADD(in->arena, paper->figures, figure);
    HB_TRY(require("kind", figure->kind.count, true));
    HB_TRY(hb_texts_have(figure->kind, "share") ? require("phase", figure->phase.count, true) : HB_OK);
    HB_TRY(require("metric", figure->metric, hb_texts_have(figure->kind, "metric")));
    if (figure->claim && !has_item(in, HB_OF_CLAIM, figure->claim)) {
        return HB_FAIL(HB_BAD_INPUT, "there is no [claim %s]", figure->claim);
    }
    if (hb_texts_have(figure->kind, "speedup") || hb_texts_have(figure->kind, "phase-speedup")) {
        HB_TRY(require("baseline", figure->baseline.count, true));
    }
    figure->at = figure->along || figure->at ? figure->at : HB_AT_LARGEST;
    return check_experiment_names(in, figure->experiment);
}

static hb_status complete(const reading *in, hb_paper_suite *read) {
    const char *file = read->paper->file;
    HB_EACH (experiment, read->experiments) {
        if (!hb_runs_programs(experiment) &&
            !(hb_is_set(experiment, HB_SET_DATA) && hb_is_set(experiment, HB_SET_ALGO))) {
            return HB_FAIL(HB_BAD_INPUT,
                           "%s:%" PRId64 ": the experiment [%s] needs algo and data, or a program", file,
                           hb_values_get(in->lines, experiment->name).integer, experiment->name);
        }
    }
    bool claims = false;
    HB_EACH (item, in->items) {
        claims |= item->owner == HB_OF_CLAIM;
    }
    if (!claims) {
        return HB_FAIL(HB_BAD_INPUT, "%s:1: a paper needs a [claim NAME] section, and has none", file);
    }
    HB_EACH (item, in->items) {
        if ((item->owner == HB_OF_CLAIM ? add_claim : add_figure)(in, item, read->paper) != HB_OK) {
            return hb_paper_blame(read->paper, item->line, item->id);
        }
    }
    return HB_OK;
}

static hb_status read_at_scale(hb_arena *arena, const char *file, const char *scale, hb_paper_suite *read) {
    section top = {HB_OF_PAPER, .fields = HB_VALUES(arena, hb_text("name", hb_file_stem(arena, file)),
                                                    hb_text("file", file), hb_text("scale", scale))};
    reading in = {arena, scale, .current = &top};
    hb_suite suite;
    HB_TRY(hb_suite_read_as(arena, &(hb_dialect){"paper", hb_paper_files, &in, take_section, take_pair}, file,
                            &suite));
    HB_TRY(hb_record_read(arena, &hb_paper_type, hb_object(NULL, top.fields), &read->paper));
    if (in.shrunk && hb_same(scale, "quick")) {
        hb_texts_include(arena, &read->paper->substitutes, "size");
    }
    read->experiments = suite.experiments;
    return complete(&in, read);
}

static hb_status add_paper(hb_arena *arena, const char *name, const char *scale, hb_paper_suites *papers) {
    const char *other = scales[hb_same(scale, scales[0])];
    hb_paper_suite read;
    HB_TRY(read_at_scale(arena, name, scale, &read));
    HB_ADD(arena, *papers, read);
    const hb_status status = read_at_scale(arena, name, other, &read);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s (at --scale %s)", hb_error(), other);
}

hb_status hb_papers_read(hb_arena *arena, const char *name, const char *scale, hb_paper_suites *papers) {
    *papers = (hb_paper_suites){0};
    for (const hb_embedded *file = hb_paper_files; !name && file->name; file++) {
        HB_TRY(add_paper(arena, hb_file_stem(arena, file->name), scale, papers));
    }
    return name ? add_paper(arena, name, scale, papers) : HB_OK;
}
