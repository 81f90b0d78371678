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
        /* A GPU's threads only feed it, and a skipped case was never given its GPU. */
        const bool telling =
            i == 0 || !(hb_case_is_on_device(record) || hb_json_is(record, "status", "skipped"));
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

json_t *hb_case_time(const json_t *record) {
    const double at_least = hb_json_number(record, "seconds_at_least");
    if (hb_json_is(record, "status", "timeout") && at_least > 0) {
        return json_sprintf("over %s", hb_quantity_of(at_least, "s").text);
    }
    return json_string(hb_quantity_of(hb_json_number(record, "seconds"), "s").text);
}

void hb_words_add_error(json_t *words, const json_t *record) {
    const double error = hb_json_number(record, "error");
    if (!isnan(error) &&
        (*hb_json_text(record, "contender") || hb_json_is(record, "status", "approximate"))) {
        hb_words_add(words, ", ", "error %.2g", error);
    }
}

/* Whether two problems would get one name from their algorithm, their data's name and their shape. */
static bool look_alike(const json_t *one, const json_t *other) {
    const char *ours, *theirs;
    const int length = hb_case_dataset_stem(one, &ours);
    return hb_cases_agree(one, other, "n_rows") && hb_cases_agree(one, other, "n_cols") &&
           hb_cases_agree(one, other, "algorithm") && hb_case_dataset_stem(other, &theirs) == length &&
           strncmp(ours, theirs, (size_t)length) == 0;
}

json_t *hb_problem_name(const json_t *cases, const json_t *record) {
    json_t *setting = hb_case_setting_of(record), *telling = json_object(), *value;
    const char *name, *dataset;
    bool other_data = false;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        if (hb_cases_agree(record, other, "problem_id") || !look_alike(record, other)) {
            continue;
        }
        json_t *theirs = hb_case_setting_of(other);
        json_object_foreach(setting, name, value) {
            if (!hb_cases_agree(setting, theirs, name)) {
                json_object_set(telling, name, value);
            }
        }
        other_data = other_data || json_equal(setting, theirs);
        json_decref(theirs);
    }
    const int length = hb_case_dataset_stem(record, &dataset);
    json_t *words = json_sprintf("%s %.*s %.0f×%.0f", hb_json_text(record, "algorithm"), length, dataset,
                                 hb_json_number(record, "n_rows"), hb_json_number(record, "n_cols"));
    hb_words_add_value(words, " ", telling);
    hb_words_add(words, " data=", "%.6s", other_data ? hb_json_text(record, "data_hash") : "");
    json_decref(telling);
    json_decref(setting);
    return words;
}

json_t *hb_ratio_words(const json_t *ratio) {
    json_t *words = json_string(hb_json_is(ratio, "bound", "lower")   ? "at least"
                                : hb_json_is(ratio, "bound", "upper") ? "at most"
                                                                      : "");
    hb_words_add(words, " ", "%s", hb_quantity_of(hb_json_number(ratio, "ratio"), "×").text);
    return words;
}

json_t *hb_ratio_interval(const json_t *ratio) {
    const double low = hb_json_number(ratio, "low"), high = hb_json_number(ratio, "high");
    if (!(low < high)) {
        return json_string(low == high ? "one sample" : "");
    }
    return json_sprintf("%s %s", hb_quantity_range(low, high, "").text, hb_json_text(ratio, "interval_kind"));
}

json_t *hb_commit_name(const json_t *run) {
    const char *commit = hb_json_text(run, "git_commit");
    return json_sprintf("%.*s%s", (int)hb_min(7, (int64_t)strspn(commit, "0123456789abcdef")), commit,
                        strstr(commit, "-dirty") ? "+" : "");
}

json_t *hb_mean_words(const json_t *mean) {
    json_t *words = hb_ratio_words(mean), *interval = hb_ratio_interval(mean);
    if (json_is_object(mean)) {
        const double cases = hb_json_number(mean, "cases");
        hb_words_add(words, " ", "(%s; %.0f case%s)", json_string_value(interval), cases,
                     cases == 1 ? "" : "s");
    }
    json_decref(interval);
    return words;
}
