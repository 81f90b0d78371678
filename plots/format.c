#include "plots/format.h"

#include <ctype.h>
#include <inttypes.h>

static int decimals(double value) {
    return value >= 99.95 || value <= 0 ? 0 : (int)fmin(9, 2 - floor(log10(value * 1.0005)));
}

const char *hb_quantity_range(hb_arena *arena, double low, double high, const char *unit) {
    static const char *const prefixes[] = {" ", " m", " µ", " n"};
    const bool prefixed = hb_same(unit, "s") || hb_same(unit, "J");
    size_t step = 0;
    for (; prefixed && step + 1 < HB_COUNT(prefixes) && high < 0.9995; step++) {
        low *= 1000;
        high *= 1000;
    }
    if (!isfinite(high)) {
        return "";
    }
    const char *prefix = prefixed || isalpha((unsigned char)*unit) ? prefixes[step] : "";
    const char *end = hb_format(arena, "%.*f%s%s", decimals(high), high, prefix, unit);
    return isfinite(low) ? hb_format(arena, "%.*f–%s", decimals(low), low, end) : end;
}

const char *hb_quantity(hb_arena *arena, double value, const char *unit) {
    return hb_same(unit, "B") ? hb_bytes(arena, value) : hb_quantity_range(arena, NAN, value, unit);
}

const char *hb_bytes(hb_arena *arena, double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t step = 0;
    for (; step + 1 < HB_COUNT(units) && bytes >= 1024; step++) {
        bytes /= 1024;
    }
    return isfinite(bytes) ? hb_format(arena, "%.4g %s", bytes, units[step]) : "";
}

/* A size within a description reads better in GiB. */
static const char *describe_field(hb_arena *arena, hb_value field) {
    const char *suffix = strstr(field.name, "_bytes"), *inner = hb_describe(arena, field);
    if (suffix && !isnan(hb_value_number(field))) {
        return hb_format(arena, "%.*s=%s", (int)(suffix - field.name), field.name,
                         hb_bytes(arena, hb_value_number(field)));
    }
    return *inner ? hb_format(arena, field.kind == HB_VALUE_OBJECT ? "%s=(%s)" : "%s=%s", field.name, inner)
                  : "";
}

const char *hb_describe(hb_arena *arena, hb_value value) {
    if (value.kind == HB_VALUE_BOOLEAN) {
        return value.integer ? "yes" : "no";
    }
    if (!isnan(hb_value_number(value))) {
        return hb_format(arena, "%.15g", hb_value_number(value));
    }
    const char *text = hb_or(hb_value_text(value), "");
    HB_EACH (member, hb_value_members(value)) {
        text = value.kind == HB_VALUE_OBJECT ? hb_join(arena, text, ", ", describe_field(arena, member))
                                             : hb_join(arena, text, "; ", hb_describe(arena, member));
    }
    return text;
}

size_t hb_control_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xC2 && bytes[1] < 0xA0) {
        return 2;
    }
    return bytes[0] < ' ' || bytes[0] == 0x7F;
}

const char *hb_case_time(hb_arena *arena, const hb_case *one) {
    return hb_case_is_bounded(one)
               ? hb_format(arena, "over %s", hb_quantity(arena, one->outcome.seconds_at_least, "s"))
               : hb_quantity(arena, one->outcome.seconds, "s");
}

const char *hb_with_error(hb_arena *arena, const char *text, const hb_case *one) {
    const bool inexact = hb_case_is_contender(one) || hb_case_is(one, HB_CASE_APPROXIMATE);
    return inexact && !isnan(one->outcome.error)
               ? hb_join(arena, text, ", ", hb_format(arena, "error %.2g", one->outcome.error))
               : text;
}

const char *hb_ratio_text(hb_arena *arena, hb_estimate ratio) {
    const char *bound = isinf(ratio.high) ? "at least" : ratio.low == 0 ? "at most" : NULL;
    return hb_join(arena, bound, " ", hb_quantity(arena, ratio.value, "×"));
}

const char *hb_ratio_interval(hb_arena *arena, hb_estimate ratio) {
    if (!(ratio.low > 0 && ratio.low < ratio.high && isfinite(ratio.high))) {
        return ratio.low == ratio.high ? "one sample" : "";
    }
    return hb_format(arena, "%s %s", hb_quantity_range(arena, ratio.low, ratio.high, ""),
                     hb_interval_names[ratio.kind]);
}

const char *hb_mean_text(hb_arena *arena, hb_mean mean) {
    return mean.cases
               ? hb_format(arena, "%s (%s; %" PRId64 " case%s)", hb_ratio_text(arena, mean.ratio),
                           hb_ratio_interval(arena, mean.ratio), mean.cases, mean.cases == 1 ? "" : "s")
               : "";
}

const char *hb_slug(hb_arena *arena, const char *text) {
    char *slug = hb_copy_text(arena, text);
    size_t length = 0;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < 0x80 && isalnum(*byte)) {
            slug[length++] = (char)tolower(*byte);
        } else if (length > 0 && slug[length - 1] != '-') {
            slug[length++] = '-';
        }
    }
    slug[length] = '\0';
    return slug;
}

bool hb_metric_is_shown(const hb_metric_record *metric) {
    return hb_position(hb_own_metrics, metric->name) < 0 || hb_same(metric->name, HB_PEAK_HOST_BYTES);
}

bool hb_is_qualified(const hb_evaluation *result) {
    return result->substitutes.count &&
           (result->verdict == HB_REPRODUCED || result->verdict == HB_NOT_REPRODUCED);
}

const char *hb_verdict_text(hb_arena *arena, const hb_evaluation *result) {
    const char *verdict = hb_claim_verdict_names[result->verdict],
               *substitutes = hb_join_all(arena, result->substitutes, ", ");
    const char *other =
        hb_format(arena, "other %s", hb_same(substitutes, "other") ? "conditions" : substitutes);
    const char *qualifiers =
        hb_join(arena, result->indicative && result->verdict != HB_NOT_TESTABLE ? "indicative" : NULL, "; ",
                hb_is_qualified(result) ? other : NULL);
    return *qualifiers ? hb_format(arena, "%s (%s)", verdict, qualifiers) : verdict;
}

const char *hb_alternatives_range(hb_arena *arena, hb_alternatives alternatives) {
    double least = NAN, most = NAN;
    bool open = false;
    HB_EACH (other, alternatives) {
        least = fmin(least, fmin(hb_assured_value(other.speedup), hb_assured_value(other.without_transfers)));
        most = fmax(most, fmax(hb_assured_value(other.speedup), hb_assured_value(other.without_transfers)));
        open |= isinf(other.speedup.high);
    }
    return hb_join(arena,
                   least == most ? hb_quantity(arena, most, "×") : hb_quantity_range(arena, least, most, "×"),
                   " ", open ? "or more" : NULL);
}

const char *hb_commit_name(hb_arena *arena, const char *commit) {
    enum { SHOWN_DIGITS = 7 };
    commit = hb_or(commit, "");
    const bool edited = strstr(commit, "-dirty");
    const bool is_hash = strspn(commit, "0123456789abcdef") > SHOWN_DIGITS;
    return hb_format(arena, "%.*s%s",
                     is_hash  ? SHOWN_DIGITS
                     : edited ? (int)(strstr(commit, "-dirty") - commit)
                              : 40,
                     commit, edited ? "+" : "");
}

const char *hb_metric_text(hb_arena *arena, double value, const char *unit) {
    return isnan(value)         ? ""
           : hb_same(unit, "B") ? hb_bytes(arena, value)
           : hb_same(unit, "s") || hb_same(unit, "J")
               ? hb_quantity(arena, value, unit)
               : hb_join(arena, hb_format(arena, "%.4g", value), " ", unit);
}

const char *hb_metric_label(const char *name) {
    static const char *const labels[][2] = {{HB_SECONDS, "time"},
                                            {HB_JOULES, "energy"},
                                            {HB_PEAK_HOST_BYTES, "peak memory"},
                                            {HB_PEAK_RESIDENT_BYTES, "peak memory"},
                                            {HB_PEAK_DEVICE_BYTES, "peak device memory"},
                                            {HB_CPU_SECONDS, "CPU time"},
                                            {HB_PAGE_FAULTS, "page faults"},
                                            {"waiting_seconds", "waiting"}};
    for (size_t i = 0; i < HB_COUNT(labels); i++) {
        if (hb_same(name, labels[i][0])) {
            return labels[i][1];
        }
    }
    return name;
}

const char *hb_hardware_name(hb_arena *arena, const hb_host *host) {
    const char *cores = host->cpu.cores > 0 ? hb_format(arena, "%" PRId64 " cores", host->cpu.cores) : NULL;
    const char *gpus = host->gpus.count ? hb_format(arena, "%zu × %s", host->gpus.count,
                                                    hb_or(host->gpus.items[0]->name, ""))
                                        : NULL;
    return hb_join(arena, hb_join(arena, host->cpu.model, ", ", cores), ", ", gpus);
}
