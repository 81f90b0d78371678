#include "results/exchange.h"
#include "results/sql.h"

#include <csv.h>
#include <string.h>

hb_status hb_export_json(hb_arena *arena, hb_store *store, const char *run_id, json_t **document) {
    json_t *listed;
    HB_TRY(hb_store_list_runs(arena, store, &listed));
    HB_TRY(hb_json_own(arena, json_pack("{sis[]}", "format_version", HB_EXPORT_VERSION, "runs"), document));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *id = hb_json_text(json_array_get(listed, i), "run_id");
        if (!run_id || strcmp(id, run_id) == 0) {
            json_t *run;
            HB_TRY(hb_store_read_run(arena, store, id, &run));
            json_array_append(json_object_get(*document, "runs"), run);
        }
    }
    return HB_OK;
}

static hb_status write_cell(FILE *out, const json_t *value) {
    HB_SCOPED_ARENA(scratch);
    char *cell;
    if (json_is_null(value)) {
        return HB_OK;
    }
    if (json_is_string(value)) {
        const char *text = json_string_value(value);
        const bool formula = strspn(text + strspn(text, " "), "=+-@\t\r\n") > 0;
        HB_TRY(hb_arena_printf(&scratch, &cell, "%s%s", formula ? "'" : "", text));
    } else {
        HB_TRY(hb_json_dump(&scratch, value, &cell));
    }
    if (json_is_number(value)) {
        fputs(cell, out);
    } else {
        csv_fwrite(out, cell, strlen(cell));
    }
    return HB_OK;
}

hb_status hb_export_csv(hb_store *store, const char *run_id, FILE *out) {
    HB_SCOPED_ARENA(scratch);
    json_t *columns, *key, *rows;
    HB_TRY(hb_sql_columns(&scratch, store, "measurements", &columns));
    HB_TRY(hb_json_own(&scratch, json_pack("{ss?}", "run_id", run_id), &key));
    HB_TRY(hb_sql_query(&scratch, store, "measurements", key, &rows));
    const size_t width = json_array_size(columns);
    for (size_t j = 0; j < width; j++) {
        fprintf(out, "%s%c", hb_json_text(json_array_get(columns, j), "name"), j + 1 < width ? ',' : '\n');
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (size_t j = 0; j < width; j++) {
            const char *name = hb_json_text(json_array_get(columns, j), "name");
            HB_TRY(write_cell(out, json_object_get(json_array_get(rows, i), name)));
            fputc(j + 1 < width ? ',' : '\n', out);
        }
    }
    return HB_OK;
}
