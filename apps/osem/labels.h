/* The few letters that name the sides of a view. */
#ifndef OSEM_LABELS_H
#define OSEM_LABELS_H

#include "common/picture.h"

/* Of one letter, in pixels, with the dark border that keeps it legible over any image. */
enum { LABEL_WIDTH = 14, LABEL_HEIGHT = 18 };

/* Draws text of the characters LRPAISxyz+- on a grey picture, from this upper left corner. What
 * lies outside the picture is left out. */
void label_draw(picture *canvas, const char *text, int left, int top);

#endif
