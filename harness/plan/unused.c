#include "harness/plan/unused.h"

#include "harness/command.h"
#include "harness/contenders/choice.h"
#include "plots/words.h"

/* Sets in `uses` whether each option that some variants ignore is used by this case or an earlier one. */
static hb_status add_uses(const json_t *planned, json_t *uses) {
    const hb_variant *variant;
    HB_TRY(hb_case_variant(planned, &variant));
    const bool contender = hb_json_optional(planned, "contender"),
               opencl = variant->device == HB_DEVICE_OPENCL;
    const struct {
        const char *option;
        bool used;
    } options[] = {{"threads", !variant->one_thread},
                   {"ranks", variant->mpi},
                   {"launcher", variant->mpi},
                   {"device", variant->device == HB_DEVICE_CUDA || contender},
                   {"device-memory", variant->device != HB_DEVICE_HOST},
                   {"tolerance", contender},
                   {"opencl-platform", opencl},
                   {"opencl-device", opencl},
                   {"opencl-binary", opencl}};
    for (size_t i = 0; i < HB_COUNT(options); i++) {
        const bool used = options[i].used || json_is_true(json_object_get(uses, options[i].option));
        HB_TRY(hb_json_set(uses, options[i].option, json_boolean(used)));
    }
    return HB_OK;
}

hb_status hb_tell_unused(const json_t *settings, const json_t *cases) {
    HB_SCOPED_ARENA(scratch);
    json_t *uses, *variants, *names, *used;
    HB_TRY(hb_json_own(&scratch, json_object(), &uses));
    HB_TRY(hb_json_own(&scratch, json_array(), &variants));
    HB_TRY(hb_json_own(&scratch, json_string(""), &names));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *planned = json_array_get(cases, i);
        json_t *variant = json_object_get(planned, "variant");
        if (!hb_json_holds(variants, variant)) {
            HB_TRY(hb_json_append(variants, json_incref(variant)));
            HB_TRY(add_uses(planned, uses));
            hb_words_add_value(names, ", ", variant);
        }
    }
    const char *option;
    json_object_foreach(uses, option, used) {
        if (json_is_false(used) && json_object_get(settings, option)) {
            hb_tell("--%s has no effect on %s; --variant chooses another", option, json_string_value(names));
        }
    }
    return HB_OK;
}
