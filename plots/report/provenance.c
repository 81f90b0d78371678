/* Where, when and how a run was made. */
#include "core/system/words.h"
#include "plots/format.h"
#include "plots/report/parts.h"
#include "results/model/record.h"

const char *hb_run_heading(hb_arena *arena, const hb_run_record *run) {
    const char *heading =
        hb_join(arena, hb_format(arena, "Run %s", run->run_id), " on ", hb_run_host(run)->hostname);
    return hb_join(arena, heading, ", tagged ", run->tag);
}

static hb_value sorted_throughout(hb_arena *arena, hb_value value) {
    value = hb_value_sorted(arena, value);
    const hb_values members = hb_value_members(value);
    for (size_t i = 0; i < members.count; i++) {
        members.items[i] = sorted_throughout(arena, members.items[i]);
    }
    return value;
}

static void add_facts(hb_arena *arena, const char *title, hb_values facts, hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, title, "field|value");
    HB_EACH (fact, facts) {
        const char *suffix = isnan(hb_value_number(fact)) ? NULL : strstr(fact.name, "_bytes");
        const char *text = suffix ? hb_bytes(arena, hb_value_number(fact))
                                  : hb_describe(arena, sorted_throughout(arena, fact));
        if (*text) {
            HB_ROW(arena, section,
                   suffix ? hb_format(arena, "%.*s", (int)(suffix - fact.name), fact.name) : fact.name, text);
        }
    }
}

void hb_add_provenance(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    static const char *const shown[] = {"started_at", "directory", "version",
                                        "git_commit", "libraries", NULL};
    HB_EACH (host, run->hosts) {
        add_facts(arena, host == hb_run_host(run) ? "Machine" : "Further machine",
                  hb_record_values(arena, &hb_host_type, host, 0), sections);
    }
    hb_values facts = hb_record_pick(arena, &hb_run_record_type, run, shown);
    HB_EACH (fact, hb_value_members(
                       hb_value_sorted(arena, hb_record_value(arena, NULL, &hb_build_type, run->build)))) {
        if (*hb_describe(arena, fact)) {
            hb_values_set(arena, &facts, fact);
        }
    }
    add_facts(arena, "Run and build", facts, sections);
    if (run->command.count) {
        hb_section_add(arena, sections, "To repeat this run", NULL)->code =
            hb_quote_words(arena, run->command);
    }
}
