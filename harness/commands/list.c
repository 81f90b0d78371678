/* hetbench list: what exists, with parameters, defaults and availability. */
#include "datasets/catalogue/catalogue.h"
#include "harness/command.h"
#include "harness/papers/paper.h"
#include "harness/plan/params.h"
#include "harness/plan/placement.h"
#include "harness/plan/suite.h"
#include "plots/table.h"
#include "results/store.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static json_t *list_of(const char *const *names) {
    json_t *list = names ? json_array() : json_null();
    for (; names && *names; names++) {
        json_array_append_new(list, json_string(*names));
    }
    return list;
}

static hb_status describe_params(const hb_param_spec *specs, json_t *list) {
    static const char *const types[] = {
        [HB_PARAM_INTEGER] = "integer", [HB_PARAM_REAL] = "real", [HB_PARAM_CHOICE] = "choice"};
    const hb_params defaults = hb_params_defaults(specs);
    for (int i = 0; specs[i].name; i++) {
        HB_TRY(hb_json_append(list, json_pack("{ss ss so so so ss}", "name", specs[i].name, "type",
                                              types[specs[i].kind], "default", hb_param_to_json(&defaults, i),
                                              "choices", list_of(specs[i].choices), "variants",
                                              list_of(specs[i].variants), "help", specs[i].help)));
    }
    return HB_OK;
}

static hb_status find_algorithms(hb_call *call, json_t *list) {
    (void)call;
    for (const hb_algorithm *const *algorithm = hb_algorithms; *algorithm; algorithm++) {
        json_t *item =
            json_pack("{ss ss s[]}", "name", (*algorithm)->name, "summary", (*algorithm)->summary, "params");
        HB_TRY(hb_json_append(list, item));
        HB_TRY(describe_params((*algorithm)->params, json_object_get(item, "params")));
    }
    return HB_OK;
}

static hb_status find_variants(hb_call *call, json_t *list) {
    (void)call;
    for (const hb_variant *variant = hb_variants; variant->name; variant++) {
        const bool available = hb_variant_runs_here(variant, false, NULL) == HB_OK;
        HB_TRY(hb_json_append(list, json_pack("{ss ss sb so}", "name", variant->name, "summary",
                                              variant->summary, "available", available, "reason",
                                              hb_json_string(available ? NULL : hb_error()))));
    }
    return HB_OK;
}

static hb_status find_datasets(hb_call *call, json_t *list) {
    const hb_catalogue_entry *entries;
    int count;
    HB_TRY(hb_catalogue_list(&call->arena, &entries, &count));
    for (const hb_catalogue_entry *entry = entries; entry < entries + count; entry++) {
        HB_TRY(hb_json_append(list, json_pack("{ss ss ss sI sI sI sI sb so}", "name", entry->name, "summary",
                                              entry->description, "credit", entry->credit, "rows",
                                              (json_int_t)entry->rows, "test_rows",
                                              (json_int_t)entry->test_rows, "cols", (json_int_t)entry->cols,
                                              "classes", (json_int_t)entry->classes, "available",
                                              !entry->missing, "reason", hb_json_string(entry->missing))));
    }
    return HB_OK;
}

static hb_status find_suites(hb_call *call, json_t *list) {
    for (const hb_embedded *file = hb_suites; file->name; file++) {
        char *name;
        json_t *suite;
        HB_TRY(hb_arena_printf(&call->arena, &name, "%.*s", (int)strcspn(file->name, "."), file->name));
        HB_TRY(hb_suite_read(&call->arena, name, &suite));
        HB_TRY(hb_json_append(list, json_incref(suite)));
    }
    return HB_OK;
}

static hb_status find_papers(hb_call *call, json_t *list) {
    json_t *papers;
    HB_TRY(hb_papers_read(&call->arena, NULL, "full", &papers));
    for (size_t i = 0; i < json_array_size(papers); i++) {
        const json_t *paper = json_array_get(papers, i), *claims = json_object_get(paper, "claims");
        json_t *item =
            json_pack("{ss ss ss s[]}", "name", hb_json_text(paper, "name"), "summary",
                      hb_json_text(paper, "title"), "citation", hb_json_text(paper, "citation"), "claims");
        HB_TRY(hb_json_append(list, item));
        for (size_t j = 0; j < json_array_size(claims); j++) {
            const json_t *claim = json_array_get(claims, j);
            HB_TRY(hb_json_append(
                json_object_get(item, "claims"),
                json_pack("{ss ss}", "id", hb_json_text(claim, "id"), "says", hb_json_text(claim, "says"))));
        }
    }
    return HB_OK;
}

static hb_status find_runs(hb_call *call, json_t *list) {
    if (!call->db || access(call->db, F_OK) != 0) {
        return HB_OK;
    }
    hb_store *store;
    json_t *runs;
    HB_TRY(hb_store_open(&call->arena, call->db, HB_STORE_READ, &store));
    HB_TRY(hb_store_list_runs(&call->arena, store, &runs));
    return json_array_extend(list, runs) == 0 ? HB_OK : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}

static void print_param(const json_t *param) {
    const json_t *preset = json_object_get(param, "default"), *choices = json_object_get(param, "choices");
    printf("    %-13s %s", hb_json_text(param, "name"), hb_json_text(param, "help"));
    for (size_t i = 0; i < json_array_size(choices); i++) {
        printf("%s%s", i ? ", " : ": ", json_string_value(json_array_get(choices, i)));
    }
    if (json_is_string(preset)) {
        printf(" (default %s)", json_string_value(preset));
    } else if (json_is_number(preset)) {
        printf(" (default %g)", json_number_value(preset));
    }
    putchar('\n');
}

static void print_item(const json_t *item) {
    printf("  %-15s %s\n", hb_json_text(item, "name"), hb_json_text(item, "summary"));
    if (json_object_get(item, "rows")) {
        printf("  %-15s %" PRId64 " rows, %" PRId64 " test rows, %" PRId64 " columns, %" PRId64 " classes\n",
               "", hb_json_integer(item, "rows"), hb_json_integer(item, "test_rows"),
               hb_json_integer(item, "cols"), hb_json_integer(item, "classes"));
    }
    if (hb_json_optional(item, "reason")) {
        printf("  %-15s unavailable: %s\n", "", hb_json_text(item, "reason"));
    }
    const json_t *params = json_object_get(item, "params");
    for (size_t i = 0; i < json_array_size(params); i++) {
        print_param(json_array_get(params, i));
    }
    const json_t *claims = json_object_get(item, "claims");
    for (size_t i = 0; i < json_array_size(claims); i++) {
        const json_t *claim = json_array_get(claims, i);
        printf("    %-18s %s\n", hb_json_text(claim, "id"), hb_json_text(claim, "says"));
    }
}

static void print_run(const json_t *run) {
    static const char *const texts[] = {"run_id", "started_at", "host"};
    for (size_t i = 0; i < HB_COUNT(texts); i++) {
        fputs("  ", stdout);
        hb_print_text(stdout, hb_json_text(run, texts[i]));
    }
    printf("  %" PRId64 " cases, %" PRId64 " ok, %" PRId64 " pending  ", hb_json_integer(run, "cases"),
           hb_json_integer(run, "ok"), hb_json_integer(run, "pending"));
    hb_print_text(stdout, hb_json_text(run, "tag"));
    putchar('\n');
}

static const struct {
    const char *name;
    hb_status (*find)(hb_call *call, json_t *list);
    void (*print)(const json_t *item);
} kinds[] = {
    {"algorithms", find_algorithms, print_item}, {"variants", find_variants, print_item},
    {"datasets", find_datasets, print_item},     {"suites", find_suites, print_item},
    {"papers", find_papers, print_item},         {"runs", find_runs, print_run},
};

hb_status hb_command_list(hb_call *call) {
    static const hb_syntax syntax = {.usage = "[algorithms|variants|datasets|suites|papers|runs]",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DB};
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    json_t *document;
    HB_TRY(hb_json_own(&call->arena, json_object(), &document));
    for (size_t k = 0; k < HB_COUNT(kinds); k++) {
        if (call->argument_count && strcmp(call->arguments[0], kinds[k].name) != 0) {
            continue;
        }
        json_t *list = json_array();
        HB_TRY(hb_json_set(document, kinds[k].name, list));
        HB_TRY(kinds[k].find(call, list));
        if (!call->json) {
            printf("%s%s:%s\n", json_object_size(document) > 1 ? "\n" : "", kinds[k].name,
                   json_array_size(list) ? "" : " none");
        }
        for (size_t i = 0; !call->json && i < json_array_size(list); i++) {
            kinds[k].print(json_array_get(list, i));
        }
    }
    if (!json_object_size(document)) {
        return HB_FAIL(HB_BAD_INPUT, "cannot list '%s'; the choices are %s", call->arguments[0],
                       syntax.usage);
    }
    return call->json ? hb_print_json(call, json_incref(document)) : HB_OK;
}
