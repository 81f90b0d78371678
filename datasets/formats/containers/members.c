#include "datasets/formats/containers/members.h"

#include "datasets/formats/text.h"

enum { LISTED_MEMBERS = 12 };

/* The first name if `name` is NULL, and NULL after the last. */
static const char *next_member(const hb_members *members, const char *name) {
    const size_t at = name ? (size_t)(name - members->names->bytes) + strlen(name) + 1 : 0;
    return at < members->names->size ? members->names->bytes + at : NULL;
}

const char *hb_member_named(const hb_members *members, const char *name) {
    const size_t length = strlen(name);
    const char *found = NULL;
    int count = 0;
    for (const char *member = NULL; (member = next_member(members, member));) {
        const char *base = basename(member);
        if (strcmp(member, name + (*name == '/')) == 0 ||
            (strncmp(member, name, length) == 0 && strcmp(member + length, ".npy") == 0)) {
            return member;
        }
        if (strncasecmp(base, name, length) == 0 && (!base[length] || strrchr(base, '.') == base + length)) {
            found = member;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

const char *hb_member_for(const hb_members *members, hb_member_role role) {
    static const char *const names[][8] = {
        [HB_TRAIN_ROWS] = {"train", "x_train", "train_x", "train_images", "x", "data", "features"},
        [HB_TRAIN_LABELS] = {"y_train", "train_y", "train_labels", "y", "labels", "label", "target"},
        [HB_TEST_ROWS] = {"test", "x_test", "test_x", "test_images"},
        [HB_TEST_LABELS] = {"y_test", "test_y", "test_labels"}};
    const char *found = NULL;
    for (const char *const *name = names[role]; *name && !found; name++) {
        found = hb_member_named(members, *name);
    }
    return found;
}

const char *hb_member_alone(const hb_members *members) {
    static const char *const extensions[] = {".csv", ".tsv", ".data", ".arff", ".npy", ".mtx"};
    const char *first = next_member(members, NULL), *found = NULL;
    int count = 0;
    for (const char *member = first; member; member = next_member(members, member)) {
        for (size_t i = 0; i < HB_COUNT(extensions); i++) {
            if (hb_option_is(strrchr(member, '.'), extensions[i])) {
                found = member;
                count++;
            }
        }
    }
    return first && !next_member(members, first) ? first : count == 1 ? found : NULL;
}

hb_status hb_members_refuse(const hb_members *members, const char *path, const char *asked) {
    const char *first = next_member(members, NULL), *member = first;
    if (!first) {
        return HB_FAIL(HB_BAD_INPUT, "the file holds no data");
    }
    hb_set_error("%sname one of its members, as in %s:%s. It has",
                 asked ? "no one member has that name; " : "", basename(path), hb_text_quotable(first));
    for (int i = 0; member && i < LISTED_MEMBERS; i++, member = next_member(members, member)) {
        hb_set_error("%s%s %s", hb_error(), i ? "," : "", hb_text_quotable(member));
    }
    return HB_FAIL(HB_BAD_INPUT, "%s%s", hb_error(), member ? ", ..." : "");
}
