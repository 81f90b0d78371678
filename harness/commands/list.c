/* hetbench list: what exists, with parameters, defaults and availability. */
#include "datasets/catalogue/catalogue.h"
#include "harness/commands/command.h"
#include "harness/papers/paper.h"
#include "harness/suites/suite.h"
#include "harness/workloads/builtin/placement.h"
#include "plots/format.h"
#include "plots/render/document.h"
#include "results/model/record.h"
#include "results/reference/scoring.h"
#include "results/store/store.h"

#include <inttypes.h>
#include <unistd.h>

/* Each kind's function tells of its items twice: as lines for people, and as objects for --json. */
typedef struct {
    hb_call *call;
    hb_arena *arena;
    hb_texts lines;
    hb_values items;
} listing;

#define LINE(list, ...) HB_ADD((list)->arena, (list)->lines, hb_format((list)->arena, __VA_ARGS__))

static void add_item(listing *list, const char *name, const char *summary, hb_values more) {
    hb_values item = HB_VALUES(list->arena, hb_text("name", name), hb_text("summary", summary));
    hb_values_update(list->arena, &item, more);
    HB_ADD(list->arena, list->items, hb_object(NULL, item));
}

static void add_heading(listing *list, const char *name, const char *summary) {
    LINE(list, "  %-15s %s", name, hb_or(summary, ""));
}

static hb_values availability(listing *list, const char *reason) {
    if (reason) {
        LINE(list, "  %-15s unavailable: %s", "", reason);
    }
    return HB_VALUES(list->arena, hb_boolean("available", !reason),
                     hb_text("reason", hb_copy_text(list->arena, reason)));
}

static hb_texts texts_of(const char *const *names) {
    hb_texts texts = {(const char **)names, .count = 0};
    while (names && names[texts.count]) {
        texts.count++;
    }
    return texts;
}

static hb_value describe_param(listing *list, const hb_params *defaults, int position) {
    static const char *const types[] = {
        [HB_PARAM_INTEGER] = "integer", [HB_PARAM_REAL] = "real", [HB_PARAM_CHOICE] = "choice"};
    hb_arena *arena = list->arena;
    const hb_param_spec *spec = &defaults->specs[position];
    const hb_value preset = hb_named("default", hb_param_value(defaults, position));
    LINE(list, "    %-13s %s%s", spec->name,
         hb_join(arena, spec->help, ": ", hb_join_all(arena, texts_of(spec->choices), ", ")),
         preset.kind ? hb_format(arena, " (default %s)", hb_value_typed(arena, preset)) : "");
    return hb_object(NULL,
                     HB_VALUES(arena, hb_text("name", spec->name), hb_text("type", types[spec->kind]), preset,
                               spec->choices ? hb_text_array(arena, "choices", texts_of(spec->choices))
                                             : hb_null("choices"),
                               spec->variants ? hb_text_array(arena, "variants", texts_of(spec->variants))
                                              : hb_null("variants"),
                               hb_text("help", spec->help)));
}

static hb_status list_algorithms(listing *list) {
    for (const hb_algorithm *const *algorithm = hb_algorithms; *algorithm; algorithm++) {
        const hb_params defaults = hb_params_defaults((*algorithm)->params);
        hb_values params = {0};
        add_heading(list, (*algorithm)->name, (*algorithm)->summary);
        for (int i = 0; defaults.specs[i].name; i++) {
            HB_ADD(list->arena, params, describe_param(list, &defaults, i));
        }
        add_item(list, (*algorithm)->name, (*algorithm)->summary,
                 HB_VALUES(list->arena, hb_array_of("params", params)));
    }
    return HB_OK;
}

static hb_status list_variants(listing *list) {
    for (const hb_variant *variant = hb_variants; variant->name; variant++) {
        add_heading(list, variant->name, variant->summary);
        add_item(list, variant->name, variant->summary,
                 availability(list, hb_variant_runs_here(variant, false, NULL) == HB_OK ? NULL : hb_error()));
    }
    return HB_OK;
}

static hb_status list_datasets(listing *list) {
    const hb_catalogue_entry *entries;
    int count;
    HB_TRY(hb_catalogue_list(list->arena, &entries, &count));
    for (const hb_catalogue_entry *entry = entries; entry < entries + count; entry++) {
        add_heading(list, entry->name, entry->description);
        LINE(list,
             "  %-15s %" PRId64 " rows, %" PRId64 " test rows, %" PRId64 " columns, %" PRId64 " classes", "",
             entry->rows, entry->test_rows, entry->cols, entry->classes);
        hb_values more = HB_VALUES(list->arena, hb_text("credit", entry->credit),
                                   hb_integer("rows", entry->rows), hb_integer("test_rows", entry->test_rows),
                                   hb_integer("cols", entry->cols), hb_integer("classes", entry->classes));
        hb_values_update(list->arena, &more, availability(list, entry->missing));
        add_item(list, entry->name, entry->description, more);
    }
    return HB_OK;
}

static hb_status list_suites(listing *list) {
    for (const hb_embedded *file = hb_suite_files; file->name; file++) {
        hb_suite suite;
        hb_values experiments = {0};
        HB_TRY(hb_suite_read(list->arena, hb_file_stem(list->arena, file->name), &suite));
        HB_EACH (experiment, suite.experiments) {
            hb_values settings = hb_experiment_values(list->arena, experiment, HB_ALL_SETTINGS);
            HB_ADD(list->arena, settings, hb_text("experiment", experiment->name));
            HB_ADD(list->arena, experiments, hb_object(NULL, settings));
        }
        add_heading(list, suite.name, suite.summary);
        add_item(list, suite.name, suite.summary,
                 HB_VALUES(list->arena, hb_array_of("experiments", experiments)));
    }
    return HB_OK;
}

static hb_status list_papers(listing *list) {
    hb_paper_suites papers;
    HB_TRY(hb_papers_read(list->arena, NULL, "full", &papers));
    HB_EACH (suite, papers) {
        const hb_paper *paper = suite.paper;
        hb_values claims = {0};
        add_heading(list, paper->name, paper->title);
        HB_EACH (claim, paper->claims) {
            LINE(list, "    %-18s %s", claim->id, claim->says);
            HB_ADD(list->arena, claims,
                   hb_object(NULL,
                             HB_VALUES(list->arena, hb_text("id", claim->id), hb_text("says", claim->says))));
        }
        add_item(list, paper->name, paper->title,
                 HB_VALUES(list->arena, hb_text("citation", paper->citation), hb_array_of("claims", claims)));
    }
    return HB_OK;
}

static hb_status list_references(listing *list) {
    hb_arena *arena = list->arena;
    hb_reference_list references;
    HB_TRY(hb_read_references(arena, HB_ALL_REFERENCES, &references));
    HB_EACH (reference, references) {
        const hb_run_record *run = reference.run;
        const char *hardware = hb_hardware_name(arena, hb_run_host(run));
        add_heading(list, reference.name, hardware);
        add_item(list, reference.name, hardware,
                 HB_VALUES(arena, hb_text("run_id", run->run_id),
                           run->plan.score_version > 0 ? hb_integer("score_version", run->plan.score_version)
                                                       : hb_null("score_version"),
                           hb_record_value(arena, "host", &hb_host_type, hb_run_host(run))));
    }
    return HB_OK;
}

static hb_status list_runs(listing *list) {
    enum {
        RUN_ID,
        STARTED_AT,
        TAG,
        GIT_COMMIT,
        HOST,
        CASES,
        OK,
        PENDING
    }; /* the columns of the query `list_runs` */
    hb_store *store;
    if (!list->call->db || access(list->call->db, F_OK) != 0) {
        return HB_OK;
    }
    HB_TRY(hb_store_open(list->arena, list->call->db, HB_STORE_READ, &store));
    HB_TRY(hb_store_list_runs(list->arena, store, &list->items));
    HB_EACH (item, list->items) {
        const hb_value *run = item.members.items;
        LINE(list, "  %s  %s  %s  %" PRId64 " cases, %" PRId64 " ok, %" PRId64 " pending  %s",
             hb_value_typed(list->arena, run[RUN_ID]), hb_value_typed(list->arena, run[STARTED_AT]),
             hb_or(hb_value_text(run[HOST]), ""), run[CASES].integer, run[OK].integer, run[PENDING].integer,
             hb_or(hb_value_text(run[TAG]), ""));
    }
    return HB_OK;
}

static const struct {
    const char *name;
    hb_status (*find)(listing *list);
} kinds[] = {{"algorithms", list_algorithms},
             {"variants", list_variants},
             {"datasets", list_datasets},
             {"suites", list_suites},
             {"papers", list_papers},
             {"references", list_references},
             {"runs", list_runs}};

hb_status hb_command_list(hb_call *call) {
    static const hb_syntax syntax = {.usage = "[algorithms|variants|datasets|suites|papers|references|runs]",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DB};
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    hb_values document = {0};
    for (size_t k = 0; k < HB_COUNT(kinds); k++) {
        if (hb_argument(call) && !hb_same(hb_argument(call), kinds[k].name)) {
            continue;
        }
        listing list = {.call = call, .arena = &call->arena};
        HB_TRY(kinds[k].find(&list));
        if (!call->json) {
            printf("%s%s:%s\n", document.count ? "\n" : "", kinds[k].name, list.items.count ? "" : " none");
            HB_EACH (line, list.lines) {
                hb_print_text(stdout, line);
                putchar('\n');
            }
        }
        HB_ADD(&call->arena, document, hb_array_of(kinds[k].name, list.items));
    }
    if (!document.count) {
        return HB_FAIL(HB_BAD_INPUT, "cannot list '%s'; the choices are %s", hb_argument(call), syntax.usage);
    }
    return call->json ? hb_print_json(call, document) : HB_OK;
}
