/* PNG files. The same pixels always give the same bytes. */
#ifndef APPS_PICTURE_H
#define APPS_PICTURE_H

#include "output.h"

#include <stdint.h>

/* Rows run from the top. The value is the number of bytes in a pixel. */
typedef enum { PICTURE_GREY = 1, PICTURE_RGB = 3, PICTURE_RGBA = 4 } picture_format;

typedef struct {
    uint32_t width, height;
    picture_format format;
    uint8_t *pixels;
} picture;

bool picture_write(output *file, const picture *image);

/* Opens, writes and commits. */
bool picture_save(const char *path, const picture *image);

#endif
