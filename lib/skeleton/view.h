#ifndef SKELETON_VIEW_H
#define SKELETON_VIEW_H

#include "vector/vector.h"

/* For a skeleton that reads each element many times: a new vector of a view's elements, or else
 * the vector itself. Release it afterwards. NULL if the call has stopped. */
skl_vector *view_store(api_call *opened, skl_vector *vector, const char *what);

/* The same for a vector that has been checked, so that every device holds its part of these cuts.
 * If it `copies`, the result is never the vector itself. */
skl_vector *view_store_in(api_call *opened, skl_vector *vector, const struct cuts *cuts,
                          bool copies);

#endif
