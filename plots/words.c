#include "plots/words.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

static int decimals(double value) {
    return value >= 99.95 || value <= 0 ? 0 : (int)fmin(9, 2 - floor(log10(value * 1.0005)));
}

hb_quantity hb_quantity_range(double low, double high, const char *unit) {
    static const char *const prefixes[] = {" ", " m", " µ"};
    const bool prefixed = strcmp(unit, "s") == 0 || strcmp(unit, "J") == 0;
    size_t step = 0;
    for (; prefixed && step + 1 < HB_COUNT(prefixes) && high < 0.9995; step++) {
        low *= 1000;
        high *= 1000;
    }
    const char *prefix = prefixed || isalpha((unsigned char)*unit) ? prefixes[step] : "";
    hb_quantity words = {""};
    if (isfinite(low) && isfinite(high)) {
        snprintf(words.text, sizeof words.text, "%.*f–%.*f%s%s", decimals(low), low, decimals(high), high,
                 prefix, unit);
    } else if (isfinite(high)) {
        snprintf(words.text, sizeof words.text, "%.*f%s%s", decimals(high), high, prefix, unit);
    }
    return words;
}

hb_quantity hb_quantity_of(double value, const char *unit) {
    return hb_quantity_range(NAN, value, unit);
}

hb_quantity hb_quantity_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t step = 0;
    for (; step + 1 < HB_COUNT(units) && bytes >= 1024; step++) {
        bytes /= 1024;
    }
    hb_quantity words;
    snprintf(words.text, sizeof words.text, "%.4g %s", bytes, units[step]);
    return words;
}

void hb_words_add(json_t *words, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *more = json_vsprintf(format, arguments);
    va_end(arguments);
    if (json_string_length(more) > 0) {
        json_t *joined = json_sprintf("%s%s%s", json_string_value(words),
                                      json_string_length(words) ? separator : "", json_string_value(more));
        json_string_set(words, json_string_value(joined));
        json_decref(joined);
    }
    json_decref(more);
}

/* A size within a description reads better in GiB. */
static void add_field(json_t *words, const char *name, const json_t *value) {
    const char *suffix = strstr(name, "_bytes");
    if (suffix && json_is_number(value)) {
        hb_words_add(words, ", ", "%.*s=%s", (int)(suffix - name), name,
                     hb_quantity_bytes(json_number_value(value)).text);
        return;
    }
    json_t *inner = json_string("");
    hb_words_add_value(inner, "", value);
    if (json_string_length(inner) > 0) {
        hb_words_add(words, ", ", json_is_object(value) ? "%s=(%s)" : "%s=%s", name,
                     json_string_value(inner));
    }
    json_decref(inner);
}

void hb_words_add_value(json_t *words, const char *separator, const json_t *value) {
    json_t *own = json_string(json_is_string(value) ? json_string_value(value) : "");
    const char *name;
    const json_t *field;
    json_object_foreach((json_t *)value, name, field) {
        add_field(own, name, field);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        hb_words_add_value(own, "; ", json_array_get(value, i));
    }
    if (json_is_number(value)) {
        hb_words_add(own, "", "%.15g", json_number_value(value));
    } else if (json_is_boolean(value)) {
        hb_words_add(own, "", "%s", json_is_true(value) ? "yes" : "no");
    }
    hb_words_add(words, separator, "%s", json_string_value(own));
    json_decref(own);
}

size_t hb_control_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xC2 && bytes[1] < 0xA0) {
        return 2;
    }
    return bytes[0] < ' ' || bytes[0] == 0x7F;
}

json_t *hb_case_setting_of(const json_t *record) {
    json_t *setting = json_pack("{sO*sO*}", "rows", json_object_get(record, "n_rows"), "columns",
                                json_object_get(record, "n_cols"));
    json_object_update(setting, json_object_get(record, "params"));
    json_object_del(setting, "design"); /* it picks an implementation, not a problem */
    json_object_set(setting, "seed", json_object_get(record, "seed"));
    return setting;
}

static bool differs_within_variant(const json_t *cases, const json_t *record, const char *name) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        const json_t *value = json_object_get(other, name);
        if (!json_is_null(value) && hb_json_is(other, "variant", hb_json_text(record, "variant")) &&
            !json_equal(value, json_object_get(record, name))) {
            return true;
        }
    }
    return false;
}

json_t *hb_case_label(const json_t *cases, const json_t *record) {
    json_t *label = json_string(hb_json_text(record, "variant"));
    hb_words_add_value(label, ", ", json_object_get(json_object_get(record, "params"), "design"));
    static const char *const counts[][2] = {{"ranks", "rank"}, {"threads", "thread"}};
    for (size_t i = 0; i < HB_COUNT(counts); i++) {
        const double count = hb_json_number(record, counts[i][0]);
        const bool telling = i == 0 || !*hb_json_text(record, "device"); /* a GPU's threads only feed it */
        if ((count > 1 && telling) || (count >= 1 && differs_within_variant(cases, record, counts[i][0]))) {
            hb_words_add(label, ", ", "%.0f %s", count, counts[i][count == 1]);
        }
    }
    if (differs_within_variant(cases, record, "device")) {
        hb_words_add(label, ", ", "%s", hb_json_text(record, "device"));
    }
    if (hb_json_number(record, "device_memory") > 0) {
        hb_words_add(label, ", ", "%s cap", hb_quantity_bytes(hb_json_number(record, "device_memory")).text);
    }
    return label;
}

bool hb_case_counts(const json_t *record) {
    return hb_json_is(record, "status", "ok") || hb_json_is(record, "status", "approximate");
}
