#include "render.h"

#include "common/job.h"

#include <stdio.h>

#include "mandelbrot/pixel.cl.h"
#include "mandelbrot/shade.cl.h"
#include "mandelbrot/tiles.cl.h"

bool render_open(skl_context *context, const scene *view, renderer *job)
{
    uint32_t columns = (view->width + TILE_SIDE - 1) / TILE_SIDE;
    uint32_t tiles = (view->height + TILE_SIDE - 1) / TILE_SIDE * columns;
    tiles += tiles % TILE_STRIDE == 0;
    *job = (renderer){*view, {columns, tiles}, .length = (uint64_t)tiles * TILE_PIXELS};
    char source[sizeof shade_cl + sizeof tiles_cl + sizeof pixel_cl + 100];
    (void)snprintf(source, sizeof source, "typedef %s real;\n#define TILING {%u, %u}\n%s%s%s",
                   view->double_precision ? "double" : "float", columns, tiles, shade_cl, tiles_cl,
                   pixel_cl);
    return skelter_ok(skl_function_create(context, source, &job->pixel)) &&
           skelter_ok(skl_index_view(context, job->length, &job->indices)) &&
           skelter_ok(skl_vector_create(context, "uint", job->length, &job->colours));
}

bool render_run(const renderer *job)
{
    const skl_arg *args = SKL_ARGS(skl_real(job->view.left), skl_real(job->view.top),
                                   skl_real(job->view.step), skl_uint(job->view.iterations));
    return skelter_ok(skl_map(job->pixel, job->indices, args, job->colours));
}

bool render_fetch(const renderer *job, uint32_t *colours)
{
    return skelter_ok(skl_vector_read(job->colours, 0, job->length, colours));
}
