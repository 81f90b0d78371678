#include "harness/machine/meters/energy.h"

const char *hb_coverage_name(hb_coverage covers) {
    static const char *const names[] = {"gpu", "cpu", "board", "node"};
    return names[covers];
}

hb_energy_records hb_energy_to_records(hb_arena *arena, const hb_energy *energy) {
    hb_energy_records records = {0};
    for (const hb_energy_reading *reading = energy->readings; reading < energy->readings + energy->count;
         reading++) {
        HB_ADD(arena, records,
               HB_MAKE(arena, hb_energy_record, .source = hb_copy_text(arena, reading->source),
                       .covers = hb_coverage_name(reading->covers),
                       .hostname = hb_copy_text(arena, reading->hostname),
                       .device = hb_copy_text(arena, reading->name), .joules = reading->joules,
                       .idle_watts = reading->idle_watts));
    }
    return records;
}
