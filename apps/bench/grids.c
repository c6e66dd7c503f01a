/* Stencils on cubes of floats that are harder than the plain one: rows that start anywhere, several
 * windows, and resampling. All values are small integers, so the results are exact. */
#include <math.h>

#include "bench.h"

enum { MAX_FIELDS = 3, SAMPLES = 16, SAMPLE_LENGTH = 1 << 14 };

typedef struct grid_work grid_work;

typedef struct {
    const char *source;
    int fields; /* the windows, and as many outputs */
    skl_boundary boundary;
    int step, repeat; /* zeros for a stencil */
    float (*expected)(const grid_work *work, int field, const int64_t at[3]);
} grid_task;

struct grid_work {
    const grid_task *task;
    skl_context *context;
    int64_t side, out_side;
    skl_function *function;
    skl_vector *inputs[MAX_FIELDS], *outputs[MAX_FIELDS];
};

static uint64_t cube(int64_t side)
{
    return (uint64_t)(side * side * side);
}

static const char input_source[] =
    "float input(ulong i, uint field) { return ((uint)i + field) * 2654435761u >> 24; }";

static float input_at(const grid_work *work, int field, int64_t x, int64_t y, int64_t z)
{
    int64_t side = work->side;
    bool is_inside = x >= 0 && x < side && y >= 0 && y < side && z >= 0 && z < side;
    if (!is_inside && work->task->boundary == SKL_CONSTANT)
        return 0;
    int64_t index = ((z + side) % side * side + (y + side) % side) * side + (x + side) % side;
    return (float)((uint32_t)(index + field) * 2654435761U >> 24);
}

static skl_status call_skeleton(const grid_work *work)
{
    const grid_task *task = work->task;
    const skl_axis axis = {(uint64_t)work->side, 1, task->boundary}, axes[] = {axis, axis, axis};
    const skl_scale scale = {(uint64_t)work->out_side, task->step, 0, task->repeat};
    const skl_arg *others = SKL_ARGS(skl_around(work->inputs[1]), skl_around(work->inputs[2]),
                                     skl_each(work->outputs[1]), skl_each(work->outputs[2]));
    if (task->step > 0)
        return skl_resample(work->function, work->inputs[0], 3, axes,
                            (const skl_scale[]){scale, scale, scale}, NULL, NULL, work->outputs[0]);
    return skl_stencil(work->function, work->inputs[0], 3, axes, NULL,
                       task->fields > 1 ? others : NULL, work->outputs[0]);
}

static bool run_grid(void *state)
{
    const grid_work *work = state;
    return bench_ok(call_skeleton(work)) && bench_ok(skl_wait(work->context));
}

/* Stretches from the first cell to the last are compared with the host's results. */
static bool check_samples(const grid_work *work)
{
    int64_t side = work->out_side;
    uint64_t count = cube(side) < SAMPLE_LENGTH ? cube(side) : SAMPLE_LENGTH, wrong = 0;
    float *found = bench_allocate(count * sizeof *found);
    if (!found)
        return false;
    for (int field = 0; field < work->task->fields; field++)
        for (uint64_t sample = 0; sample <= SAMPLES; sample++) {
            uint64_t first = (cube(side) - count) * sample / SAMPLES;
            if (!bench_ok(skl_vector_read(work->outputs[field], first, count, found)))
                return false;
            for (uint64_t i = 0; i < count; i++) {
                int64_t cell = (int64_t)(first + i);
                const int64_t at[] = {cell % side, cell / side % side, cell / side / side};
                wrong += found[i] != work->task->expected(work, field, at);
            }
        }
    return bench_check(wrong == 0, "%ju cells are wrong", (uintmax_t)wrong);
}

static bool run_task(const bench_job *job, const grid_task *task, int64_t side, int64_t out_side)
{
    grid_work work = {task, job->context, side, .out_side = out_side};
    skl_function *input;
    skl_vector *cells;
    if (!bench_ok(skl_function_create(job->context, task->source, &work.function)) ||
        !bench_ok(skl_function_create(job->context, input_source, &input)) ||
        !bench_ok(skl_index_view(job->context, cube(side), &cells)))
        return false;
    for (int field = 0; field < task->fields; field++) {
        if (!bench_ok(skl_vector_create(job->context, "float", cube(side), &work.inputs[field])) ||
            !bench_ok(
                skl_vector_create(job->context, "float", cube(out_side), &work.outputs[field])) ||
            !bench_ok(skl_map(input, cells, SKL_ARGS(skl_int(field)), work.inputs[field])))
            return false;
    }
    if (!run_grid(&work) || !check_samples(&work))
        return false;
    bench_note_memory();
    double bytes = (double)((cube(side) + cube(out_side)) * sizeof(float)) * task->fields;
    return bench_compare(&(bench_row){
        .bytes = bytes, .side_count = 1, .sides = {{"skelter", run_grid, NULL, &work}}});
}

static int64_t nearest_side(const bench_job *job)
{
    return llround(cbrt((double)job->size));
}

/* ---- The cases ---- */

#define LAPLACIAN                                                                   \
    "float laplacian(skl_window w) {\n"                                             \
    "    return skl_at(w, -1, 0, 0) + skl_at(w, 1, 0, 0) + skl_at(w, 0, -1, 0) +\n" \
    "           skl_at(w, 0, 1, 0) + skl_at(w, 0, 0, -1) + skl_at(w, 0, 0, 1) -\n"  \
    "           6 * skl_at(w, 0, 0, 0);\n"                                          \
    "}\n"

static float laplacian(const grid_work *work, int field, const int64_t at[3])
{
    float sum = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int64_t way = -1; way <= 1; way += 2)
            sum += input_at(work, field, at[0] + way * (axis == 0), at[1] + way * (axis == 1),
                            at[2] + way * (axis == 2));
    return sum - 6 * input_at(work, field, at[0], at[1], at[2]);
}

static bool run_odd(const bench_job *job)
{
    static const grid_task task = {LAPLACIAN, 1, SKL_CONSTANT, .expected = laplacian};
    return run_task(job, &task, nearest_side(job) | 1, nearest_side(job) | 1);
}

static bool run_fields(const bench_job *job)
{
    static const grid_task task = {
        LAPLACIAN "float fields(skl_window a, skl_window(float) b, skl_window(float) c,\n"
                  "             __global float *of_b, __global float *of_c) {\n"
                  "    *of_b = laplacian(b);\n"
                  "    *of_c = laplacian(c);\n"
                  "    return laplacian(a);\n"
                  "}",
        MAX_FIELDS, SKL_PERIODIC, .expected = laplacian};
    return run_task(job, &task, nearest_side(job), nearest_side(job));
}

/* Both ways between two grids weigh the 27 fine cells around a coarse one by 1, 2, 4 or 8. */
static float weight_of(const int64_t offset[3])
{
    return (float)(1 << ((offset[0] == 0) + (offset[1] == 0) + (offset[2] == 0)));
}

static float transferred(const grid_work *work, int field, const int64_t at[3])
{
    float sum = 0;
    for (int64_t k = 0; k < 27; k++) {
        const int64_t by[] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
        int64_t x = at[0] + by[0], y = at[1] + by[1], z = at[2] + by[2];
        if (work->task->step == 2)
            sum += weight_of(by) * input_at(work, field, x + at[0], y + at[1], z + at[2]);
        else if (x % 2 == 0 && y % 2 == 0 && z % 2 == 0)
            sum += weight_of(by) * input_at(work, field, x / 2, y / 2, z / 2);
    }
    return sum;
}

static bool run_restrict(const bench_job *job)
{
    static const grid_task task = {
        "float row(skl_window w, int dy, int dz) {\n"
        "    return skl_at(w, -1, dy, dz) + 2 * skl_at(w, 0, dy, dz) + skl_at(w, 1, dy, dz);\n"
        "}\n"
        "float plane(skl_window w, int dz) {\n"
        "    return row(w, -1, dz) + 2 * row(w, 0, dz) + row(w, 1, dz);\n"
        "}\n"
        "float coarser(skl_window w) { return plane(w, -1) + 2 * plane(w, 0) + plane(w, 1); }",
        1,
        SKL_PERIODIC,
        2,
        1,
        transferred};
    int64_t coarse = (nearest_side(job) + 1) / 2;
    return run_task(job, &task, 2 * coarse, coarse);
}

static bool run_interpolate(const bench_job *job)
{
    static const grid_task task = {
        "float finer(skl_window w) {\n"
        "    int x = skl_position(w, 0) & 1, y = skl_position(w, 1) & 1, z = skl_position(w, 2) & "
        "1;\n"
        "    return skl_at(w, 0, 0, 0) + skl_at(w, x, 0, 0) + skl_at(w, 0, y, 0) +\n"
        "           skl_at(w, x, y, 0) + skl_at(w, 0, 0, z) + skl_at(w, x, 0, z) +\n"
        "           skl_at(w, 0, y, z) + skl_at(w, x, y, z);\n"
        "}",
        1,
        SKL_PERIODIC,
        1,
        2,
        transferred};
    int64_t coarse = (nearest_side(job) + 1) / 2;
    return run_task(job, &task, coarse, 2 * coarse);
}

const bench_case bench_grid_cases[] = {
    {"grid-odd", "the stencil on a cube with an odd side", 1 << 27, ON_ALL_DEVICES, run_odd},
    {"grid-fields", "7 points in three windows, to three outputs", 1 << 27, ON_ALL_DEVICES,
     run_fields},
    {"grid-restrict", "resampling a cube to half its side, by 27 points", 1 << 27, ON_ALL_DEVICES,
     run_restrict},
    {"grid-interpolate", "and back, trilinearly", 1 << 27, ON_ALL_DEVICES, run_interpolate},
    {0},
};
