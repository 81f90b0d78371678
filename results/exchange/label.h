/* What libhetbench adds to Google Benchmark's JSON. It is in each entry's label: a summary for people, the
 * mark, and then a JSON object with these fields, any of which may be missing.
 *
 *   params               [name, value] for each parameter that the benchmark read, in order
 *   phases               [name, seconds of one run] for each phase, in order
 *   operations, bytes    of one run
 *   arithmetic           as in hb_phase_record
 *   gpu                  the UUID of the GPU whose events timed it
 *   answer_hash          in hexadecimal: of the answers' names and sizes, and of those that must be identical
 *   answer_value         a weighted sum of the floating-point answers
 *   wrong                why the answer is wrong whatever others are */
#pragma once

#define HB_LABEL_MARK " hetbench:"
