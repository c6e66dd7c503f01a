#include "picture.h"

#include "failure.h"

#include <errno.h>
#include <png.h>
#include <string.h>

bool picture_write(output *file, const picture *image)
{
    static const png_uint_32 formats[] = {
        [PICTURE_GREY] = PNG_FORMAT_GRAY,
        [PICTURE_RGB] = PNG_FORMAT_RGB,
        [PICTURE_RGBA] = PNG_FORMAT_RGBA,
    };
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = image->width,
        .height = image->height,
        .format = formats[image->format],
    };
    if (png_image_write_to_stdio(&png, file->stream, 0, image->pixels, 0, NULL))
        return true;
    return FAIL("cannot write %s: %s", file->path,
                ferror(file->stream) ? strerror(errno) : png.message);
}

bool picture_save(const char *path, const picture *image)
{
    output file;
    bool ok = output_open(&file, path) && picture_write(&file, image) && output_commit(&file);
    output_discard(&file);
    return ok;
}
