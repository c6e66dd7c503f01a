#include "render.h"

#include "common/job.h"

#include <stdio.h>

#include "mandelbrot/pixel.cl.h"
#include "mandelbrot/shade.cl.h"
#include "mandelbrot/tiles.cl.h"

tiling tiling_of(const scene *view, uint32_t devices)
{
    uint32_t columns = (view->width - 1) / TILE_SIDE + 1, rows = (view->height - 1) / TILE_SIDE + 1;
    return (tiling){columns, devices, (columns * rows - 1) / devices + 1};
}

bool render_open(skl_context *context, const scene *view, renderer *job)
{
    tiling order = tiling_of(view, (uint32_t)skl_device_count(context));
    *job = (renderer){*view, order, .length = (uint64_t)order.devices * order.rounds * TILE_PIXELS};
    char source[sizeof shade_cl + sizeof tiles_cl + sizeof pixel_cl + 100];
    (void)snprintf(source, sizeof source, "typedef %s real;\n#define TILING {%u, %u, %u}\n%s%s%s",
                   view->double_precision ? "double" : "float", order.columns, order.devices,
                   order.rounds, shade_cl, tiles_cl, pixel_cl);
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
