#include "harness/worker/signature.h"

#include <inttypes.h>

/* The hash is text, since JSON's readers do not keep all 64 bits of a number. */
json_t *hb_signature_to_json(const hb_signature *signature) {
    return json_pack("{so so so}", "hash", json_sprintf("%016" PRIx64, signature->hash), "value",
                     hb_json_measured(signature->value), "tolerance", hb_json_measured(signature->tolerance));
}

hb_signature hb_signature_of(const json_t *finished) {
    const json_t *signature = json_object_get(finished, "signature");
    return (hb_signature){.hash = strtoull(hb_json_text(signature, "hash"), NULL, 16),
                          .value = hb_json_number(signature, "value"),
                          .tolerance = hb_json_number(signature, "tolerance")};
}
