/* Models, events and comparisons with the reference. Everything lives until the test ends. */
#ifndef PET_SCENE_H
#define PET_SCENE_H

#include "pet/reference.h"
#include "support/objects.h"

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
reference_settings settings_of_form(skl_pet_grid grid, int form);

/* map may be NULL. */
skl_pet_model *make_model(const reference_settings *settings, const reference_mu_map *map);
skl_pet_mu_map library_map(const reference_mu_map *map);

/* Arrays of voxels have x fastest, like the reference's. values may be NULL, for zeros. */
skl_vector *make_image(skl_pet_model *model, const float *values);
float *image_values(skl_pet_model *model, skl_vector *image);

/* A projector along the lines of these events. */
#define LINE ((element){"skl_pet_line", sizeof(skl_pet_line)})
skl_pet_line *lines_of(const skl_pet_event *events, size_t count);
skl_pet_projector *make_projector(skl_pet_model *model, skl_vector *lines);

double random_between(double low, double high);
float *filled_image(const skl_pet_grid *grid, float low, float high);
double *widened(const float *values, size_t count);

/* LORs in all directions through points in and just around the grid. A third end inside it. */
skl_pet_event *random_events(const skl_pet_grid *grid, size_t count);

/* A reconstruction's model and images. */
typedef struct {
    skl_pet_model *model;
    skl_vector *sensitivity, *image;
    skl_pet_osem_settings settings;
    bool has_streamed;
} solver;

/* Starts the image from the problem's sensitivity, which is 1 if it is NULL. */
solver *make_solver(const reference_problem *problem);

#define EVENT ((element){"skl_pet_event", sizeof(skl_pet_event)})
skl_pet_osem *make_osem(skl_pet_model *model, const skl_pet_osem_settings *settings);

/* Hands over a problem's events in chunks of very different lengths and cuts. It serves as replay.
 */
skl_status add_in_chunks(void *problem, skl_pet_osem *osem);

/* Goes on from the solver's image, with a new list of the problem's events. */
float *reconstruct(solver *self, const reference_problem *problem, int iterations);

/* Also prints a digest of the values, by which pet.test compares jobs of different shapes. */
void expect_close(const float *actual, const double *expected, size_t count);

/* Reconstructs from the problem's sensitivity with a new solver, and compares. */
float *expect_like_reference(const reference_problem *problem, int iterations);

#endif
