/* Engines, events and comparisons with the reference. Everything lives until the test ends. */
#ifndef ENGINE_SCENE_H
#define ENGINE_SCENE_H

#include "common/failure.h"
#include "engine/reference.h"
#include "support/objects.h"

#define EXPECT_DONE(call) EXPECT(call, "%s", failure_message())

#define TOLERANCE 1e-4

/* An odd grid: no two sides, voxel sizes or offsets alike. */
#define ODD_GRID                  \
    {                             \
        {13, 11, 9}, {2, 2.5, 3}, \
        {                         \
            1, -2, 3              \
        }                         \
    }

/* A test's row: Joseph or Siddon (bit 0), without or with time of flight (bit 1). */
enum { FORMS = 4 };
engine_settings settings_of_form(engine_grid grid, int form);

engine *make_engine(const engine_settings *settings);

double random_between(double low, double high);
float *filled_image(const engine_grid *grid, float low, float high);
double *widened(const float *values, size_t count);

/* LORs in all directions through points in and just around the grid. A third end inside it. */
engine_event *random_events(const engine_grid *grid, size_t count);

/* Gives the engine very uneven shares, with none on rank 1 of three or more. */
engine_source share_events(const engine_event *events, size_t count);

/* From the sensitivity that the engine already has. */
float *reconstruct(engine *solver, const reference_problem *problem, int iterations);

/* Also prints a digest of the values, by which engine.test compares jobs of different shapes. */
void expect_close(const float *actual, const double *expected, size_t count);

/* Reconstructs from the problem's sensitivity with a new engine, and compares. */
float *expect_like_reference(const reference_problem *problem, int iterations);

#endif
