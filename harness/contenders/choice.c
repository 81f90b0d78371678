#include "harness/contenders/choice.h"

#include "harness/contenders/peers.h"
#include "harness/system/launcher.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 40 };

static json_t *contenders_of(const json_t *experiment) {
    return json_object_get(experiment, "contender");
}

static bool is_reserved(const char *name) {
    const hb_variant *variant;
    return strcmp(name, "all") == 0 || hb_variant_find(name, &variant) == HB_OK;
}

static hb_status check_name(const char *name) {
    bool plain = isalnum((unsigned char)*name) && strlen(name) <= LONGEST_NAME;
    for (const char *letter = name; *letter; letter++) {
        plain &= isalnum((unsigned char)*letter) || strchr("._+-", *letter);
    }
    if (!plain) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is no name: use up to %d letters, digits and . _ + -", name,
                       LONGEST_NAME);
    }
    return is_reserved(name) ? HB_FAIL(HB_BAD_INPUT, "the name '%s' is taken by hetbench's variants", name)
                             : HB_OK;
}

static hb_status split(hb_arena *arena, const char *command, int threads, char *folder, char ***words) {
    if (hb_launcher_words(arena, command, 1, threads, (char *[]){folder, NULL}, words) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "the command '%s' is empty, or leaves a quote open", command);
    }
    return HB_OK;
}

hb_status hb_contender_words(hb_arena *arena, const char *command, int threads, char *folder, char ***words) {
    HB_TRY(split(arena, command, threads, folder, words));
    for (char **word = *words; *word && *word != folder; word++) {
        HB_TRY(hb_peers_expand(arena, word));
    }
    return HB_OK;
}

hb_status hb_contender_add(json_t *experiment, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals) {
        return HB_FAIL(HB_BAD_INPUT, "'%s' is not NAME=COMMAND", text);
    }
    int length = (int)(equals - text);
    while (length && isblank((unsigned char)text[length - 1])) {
        length--;
    }
    HB_SCOPED_ARENA(scratch);
    char *name, **words;
    const char *command = equals + 1 + strspn(equals + 1, " \t");
    HB_TRY(hb_arena_printf(&scratch, &name, "%.*s", length, text));
    HB_TRY(check_name(name));
    HB_TRY(split(&scratch, command, 1, NULL, &words)); /* a suite can be listed where {peers} is missing */
    if (!contenders_of(experiment)) {
        HB_TRY(hb_json_set(experiment, "contender", json_object()));
    }
    if (json_object_get(contenders_of(experiment), name)) {
        return HB_FAIL(HB_BAD_INPUT, "%s is given twice", name);
    }
    json_t *value = json_string(command);
    return value ? hb_json_set(contenders_of(experiment), name, value)
                 : HB_FAIL(HB_BAD_INPUT, "'%s' is not UTF-8", command);
}

hb_status hb_check_variant_names(const json_t *experiment, const json_t *experiments) {
    const json_t *named = json_object_get(experiment, "variant");
    for (size_t i = 0; i < json_array_size(named); i++) {
        const char *name = json_string_value(json_array_get(named, i));
        bool known = strcmp(name, "all") == 0;
        for (size_t j = 0; j < json_array_size(experiments); j++) {
            known |= json_object_get(contenders_of(json_array_get(experiments, j)), name) != NULL;
        }
        const hb_variant *variant;
        HB_TRY(known ? HB_OK : hb_variant_find(name, &variant));
    }
    return HB_OK;
}

void hb_contenders_narrow(json_t *experiment, const json_t *options) {
    const json_t *named = json_object_get(options, "variant");
    if (!named || hb_json_names(named, "all")) {
        return;
    }
    const char *name;
    json_t *command;
    void *next;
    json_object_foreach_safe(contenders_of(experiment), next, name, command) {
        if (!hb_json_names(named, name) && !json_object_get(contenders_of(options), name)) {
            json_object_del(contenders_of(experiment), name);
        }
    }
}

hb_status hb_contenders_list(const json_t *experiment, json_t *names) {
    const json_t *named = json_object_get(experiment, "variant");
    const char *name;
    json_t *command;
    bool chosen = false;
    json_object_foreach(contenders_of(experiment), name, command) {
        chosen |= hb_json_names(named, name);
    }
    json_object_foreach(contenders_of(experiment), name, command) {
        if (!chosen || hb_json_names(named, name)) {
            HB_TRY(hb_json_append(names, json_string(name)));
        }
    }
    return HB_OK;
}

hb_status hb_case_variant(const json_t *planned, const hb_variant **variant) {
    static const hb_variant contender = {.name = "contender"};
    *variant = &contender;
    return hb_json_optional(planned, "contender")
               ? HB_OK
               : hb_variant_find(hb_json_text(planned, "variant"), variant);
}
