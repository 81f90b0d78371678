/* Which of a container's members holds the rows or the labels that are wanted. */
#pragma once

#include "datasets/formats/containers/container.h"

typedef enum { HB_TRAIN_ROWS, HB_TRAIN_LABELS, HB_TEST_ROWS, HB_TEST_LABELS } hb_member_role;

/* The member of that name, with or without its folder and extension. NULL unless there is just one. */
const char *hb_member_named(const hb_members *members, const char *name);

/* The member that has one of the usual names for the role, or NULL. */
const char *hb_member_for(const hb_members *members, hb_member_role role);

/* The only member, or the only one that is named as a file of data is; or NULL. */
const char *hb_member_alone(const hb_members *members);

/* HB_BAD_INPUT, listing the members and showing how to name one. `asked` may be NULL. */
hb_status hb_members_refuse(const hb_members *members, const char *path, const char *asked);
