#include "results/exchange/exchange.h"
#include "results/json.h"
#include "results/model/record.h"

#include <csv.h>

hb_status hb_export_json(hb_store *store, hb_texts run_ids, FILE *out) {
    fprintf(out, "{\n  \"format_version\": %d,\n  \"runs\": [", HB_JSON_VERSION);
    for (size_t i = 0; i < run_ids.count; i++) {
        HB_SCOPED_ARENA(scratch);
        hb_run_record *run;
        HB_TRY(hb_store_read_run(&scratch, store, run_ids.items[i], &run));
        fputs(i ? ",\n    " : "\n    ", out);
        HB_TRY(hb_json_print(out, hb_record_value(&scratch, NULL, &hb_run_record_type, run), 2));
    }
    fputs(run_ids.count ? "\n  ]\n}\n" : "]\n}\n", out);
    return HB_OK;
}

static void write_cell(hb_arena *arena, FILE *out, hb_value value) {
    if (value.kind == HB_VALUE_NULL) {
        return;
    }
    const char *text = hb_value_text(value);
    const bool formula = text && strspn(text + strspn(text, " "), "=+-@\t\r\n") > 0;
    const char *cell = text ? hb_format(arena, "%s%s", formula ? "'" : "", text) : hb_json_line(arena, value);
    if (isnan(hb_value_number(value))) {
        csv_fwrite(out, cell, strlen(cell));
    } else {
        fputs(cell, out);
    }
}

hb_status hb_export_csv(hb_store *store, hb_texts run_ids, FILE *out) {
    HB_SCOPED_ARENA(outer);
    hb_texts columns;
    HB_TRY(hb_store_measurement_columns(&outer, store, &columns));
    fprintf(out, "%s\n", hb_join_all(&outer, columns, ","));
    HB_EACH (run_id, run_ids) {
        HB_SCOPED_ARENA(scratch);
        hb_values rows;
        HB_TRY(hb_store_measurements(&scratch, store, run_id, &rows));
        HB_EACH (row, rows) {
            for (size_t i = 0; i < row.members.count; i++) {
                write_cell(&scratch, out, row.members.items[i]);
                fputc(i + 1 < row.members.count ? ',' : '\n', out);
            }
        }
    }
    return HB_OK;
}
