/* What differs between the machines and the builds of two runs. */
#include "results/compare/compare.h"
#include "results/model/record.h"

/* Values, each named by its path. */
typedef struct {
    hb_values hardware, software;
} facts;

static void add_facts(hb_arena *arena, facts *all, bool is_software, const char *above, hb_value value) {
    /* These name a machine or measure it, and do not describe it. */
    static const char *const idle[] = {"machine_id", "hardware_id", "hostname", "ceilings",
                                       "uuid",       "pci_id",      "index",    NULL};
    static const char *const software[] = {"os", "kernel", "driver", NULL};
    if (hb_position(idle, value.name) >= 0) {
        return;
    }
    const char *path = hb_join(arena, above, ".", value.name);
    is_software |= hb_position(software, value.name) >= 0;
    if (value.kind < HB_VALUE_ARRAY) {
        hb_values_set(arena, is_software ? &all->software : &all->hardware, hb_named(path, value));
    }
    size_t position = 0;
    HB_EACH (member, hb_value_members(hb_value_sorted(arena, value))) {
        add_facts(arena, all, is_software, path,
                  member.name ? member : hb_named(hb_format(arena, "%zu", position++), member));
    }
}

static facts facts_of(hb_arena *arena, const hb_run_record *run) {
    static const char *const of_run[] = {"version", "git_commit", "libraries", NULL};
    facts all = {.hardware = HB_VALUES(arena, hb_integer("hosts", (int64_t)run->hosts.count))};
    HB_EACH (value, hb_record_pick(arena, &hb_run_record_type, run, of_run)) {
        add_facts(arena, &all, true, "", value);
    }
    add_facts(arena, &all, true, "", hb_record_value(arena, "", &hb_build_type, run->build));
    if (run->plan.score_version > 0) {
        add_facts(arena, &all, true, "", hb_integer("score_version", run->plan.score_version));
    }
    for (size_t i = 0; i < run->hosts.count; i++) {
        add_facts(arena, &all, false, "",
                  hb_record_value(arena, i ? hb_format(arena, "hosts.%zu", i) : "", &hb_host_type,
                                  run->hosts.items[i]));
    }
    HB_EACH (one, run->cases) {
        if (hb_case_is_contender(one)) {
            add_facts(arena, &all, true, "contenders", hb_text(one->variant, one->command));
        }
    }
    return all;
}

static hb_differences differing(hb_arena *arena, hb_values a, hb_values b) {
    hb_differences differences = {0};
    hb_values names = hb_values_copy(arena, a);
    hb_values_update(arena, &names, b);
    HB_EACH (fact, names) {
        const hb_difference difference = {fact.name, hb_values_get(a, fact.name),
                                          hb_values_get(b, fact.name)};
        if (*fact.name && !hb_value_equal(difference.a, difference.b)) {
            HB_ADD(arena, differences, difference);
        }
    }
    return differences;
}

void hb_find_differences(hb_arena *arena, hb_comparison *comparison) {
    const facts a = facts_of(arena, comparison->a), b = facts_of(arena, comparison->b);
    comparison->hardware = differing(arena, a.hardware, b.hardware);
    comparison->software = differing(arena, a.software, b.software);
}
