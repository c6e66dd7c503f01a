/* skelter-mandelbrot: the command line and the PNG file. */
#include "render.h"

#include "common/command_line.h"
#include "common/job.h"
#include "common/picture.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const char program[] = "skelter-mandelbrot";

typedef struct {
    scene view;
    uint64_t work_group;
    const char *path;
} request;

/* Pixels that the type cannot tell apart would come out as blocks, with no word of why. */
static void check_resolution(const scene *view)
{
    double max_coordinate =
        fmax(fabs(view->left), fabs(view->top)) + view->step * fmax(view->width, view->height);
    double min_step = view->double_precision ? fmax(max_coordinate * DBL_EPSILON / 2, DBL_MIN)
                                             : fmax(max_coordinate * FLT_EPSILON / 2, FLT_MIN);
    if (view->step < min_step)
        command_line_refuse(program, "--zoom: the pixels are too close for %s",
                            view->double_precision ? "double precision"
                                                   : "single precision; add --double");
}

static request read_request(int argc, char **argv)
{
    request asked = {.path = "mandelbrot.png"};
    uint64_t size[2] = {4096, 3072}, iterations = SCENE_ITERATIONS;
    double center[2] = {SCENE_CENTER, 0}, zoom = 1;
    bool double_precision = false;
    const command_option options[] = {
        {"-o", "FILE", .text = &asked.path, .help = "the PNG file. Default: mandelbrot.png"},
        {"--size", "WxH", .integer = size, .count = 2, .min = 1, .max = SCENE_MAX_SIDE,
         .help = "in pixels. Default: 4096x3072"},
        {"--center", "X,Y", .real = center, .count = 2, .min = -1e3, .max = 1e3,
         .help = "the point in the middle. Default: -0.7,0"},
        {"--zoom", "Z", .real = &zoom, .min = 1e-3, .max = 1e30,
         .help = "the picture is 3.2 / Z wide. Default: 1"},
        {"--iterations", "N", .integer = &iterations, .min = 1, .max = UINT32_MAX,
         .help = "a point that stays this long is painted black. Default: 1000"},
        {"--double", .flag = &double_precision, .help = "compute in double precision"},
        {"--work-group", "N", .integer = &asked.work_group, .positive = true,
         .help = "the work-group size. Default: the library's choice"},
        {0},
    };
    const command_line command = {
        program, "[OPTION]...", "Draws the Mandelbrot set on every device of every rank.", options,
        "On devices of one model the file is the same for any number of ranks."};
    command_line_parse(&command, argc, argv);

    asked.view = scene_around(center[0], center[1], zoom, (uint32_t)size[0], (uint32_t)size[1]);
    asked.view.iterations = (uint32_t)iterations;
    asked.view.double_precision = double_precision;
    check_resolution(&asked.view);
    return asked;
}

static bool save(const renderer *job, const uint32_t *colours, const picture *image,
                 const char *path)
{
    for (uint64_t place = 0; place < job->length; place++) {
        uint32_t x, y;
        locate(job->order, place, &x, &y);
        if (x >= image->width || y >= image->height)
            continue;
        uint8_t *pixel = image->pixels + PICTURE_RGB * ((uint64_t)y * image->width + x);
        for (unsigned channel = 0; channel < PICTURE_RGB; channel++)
            pixel[channel] = (uint8_t)(colours[place] >> 8 * channel);
    }
    return picture_save(path, image);
}

static bool draw(skl_context *context, const request *asked)
{
    renderer job;
    if (!render_open(context, &asked->view, &job) ||
        !skelter_ok(skl_function_set_work_group(job.pixel, asked->work_group)))
        return false;

    bool writes = job_rank() == 0;
    uint32_t *colours = allocate(job.length, sizeof *colours, "the colours");
    picture image = {asked->view.width, asked->view.height, PICTURE_RGB,
                     allocate(writes ? job.length : 0, PICTURE_RGB, "the picture")};
    bool ok = all_ok(colours && image.pixels && (!writes || output_check(asked->path))) &&
              render_run(&job) && render_fetch(&job, colours) &&
              (!writes || save(&job, colours, &image, asked->path));
    free(colours);
    free(image.pixels);
    return ok;
}

int main(int argc, char **argv)
{
    request asked = read_request(argc, argv);
    skl_context *context = NULL;
    if (!skelter_ok(skl_init(MPI_COMM_WORLD, "errors=return", &context)))
        return job_finish(program, false, EXIT_FAILURE);
    bool ok = draw(context, &asked);
    skl_status status = skl_finalize(context);
    return job_finish(program, ok && skelter_ok(status), EXIT_FAILURE);
}
