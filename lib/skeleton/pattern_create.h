/* The steps that skl_pattern_create and skl_pattern_create_runs share. */
#ifndef SKELETON_PATTERN_CREATE_H
#define SKELETON_PATTERN_CREATE_H

#include "skeleton/pattern.h"

/* Begins and prepares a task that reads a vector of integers in its own cuts. Of the other vector,
 * only the length and the cuts will be used. `what` and `what_other` name them in messages. */
void pattern_begin_creation(skeleton_task *task, api_call *call, skl_vector *integers,
                            const char *what, const skl_vector *other, const char *what_other);

/* Collective. `pieces` has the number of elements that each device exports to each other one if
 * `to_ghosts` is FORWARDS, or that it asks of it if that is BACKWARDS. This exchanges those
 * numbers, gives the pattern its two plans, and gives its parts their counts of ghosts and
 * exports_below. A failure of any rank stops the call. */
void pattern_connect(skl_pattern *pattern, route *pieces, route_direction to_ghosts);

/* Ends a call that makes a pattern. A failure of any rank stops it in every error mode, since
 * kernels would index memory with whatever a half-made pattern holds. */
skl_status pattern_hand_over(api_call *call, skl_pattern *pattern, skl_pattern **result);

#endif
