#ifndef SKELETON_PATTERN_CREATE_H
#define SKELETON_PATTERN_CREATE_H

#include "skeleton/pattern.h"

/* Begins and prepares a call that reads a vector of integers in its own cuts. Of the other vector
 * only the shape is used. */
void pattern_begin_creation(skeleton_task *task, api_call *call, skl_vector *integers,
                            const char *what, const skl_vector *other, const char *what_other);

/* Collective. Tells the pieces' lengths, and gives the pattern its plans, and the sides their
 * counts of ghosts and exports_below. `to_ghosts` is the way in which elements go to the ghosts. A
 * failure of any rank stops the call. */
void pattern_connect(skl_pattern *pattern, route *pieces, route_way to_ghosts);

/* Ends a call that makes a pattern. A failure of any rank stops it in every error mode, since no
 * kernel could trust the lists. */
skl_status pattern_hand_over(api_call *call, skl_pattern *pattern, skl_pattern **result);

#endif
