#include "harness/meters/energy.h"

#include "results/json.h"

const char *hb_coverage_name(hb_coverage covers) {
    static const char *const names[] = {"gpu", "cpu", "board", "node"};
    return names[covers];
}

json_t *hb_energy_json(const hb_energy *energy) {
    json_t *records = json_array();
    for (int64_t i = 0; i < energy->count; i++) {
        const hb_energy_reading *reading = &energy->readings[i];
        json_array_append_new(records, json_pack("{ss ss ss ss sf so}", "source", reading->source, "covers",
                                                 hb_coverage_name(reading->covers), "device", reading->name,
                                                 "hostname", reading->hostname, "joules", reading->joules,
                                                 "idle_watts", hb_json_measured(reading->idle_watts)));
    }
    return records;
}
