/* OSEM with the PET library, inside an MPI program that has events of its own on each rank. */
#include <math.h>
#include <skelter_pet.h>
#include <stdio.h>

enum { SIDE = 32, DETECTORS = 200, EVENTS = 10000, SUBSETS = 5, ITERATIONS = 4 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);

    /* One ring of crystals, and this rank's lines through a source at (10, -6, 0). */
    static float crystals[DETECTORS][3];
    for (int i = 0; i < DETECTORS; i++) {
        crystals[i][0] = 150 * cosf(6.2831853f * (float)i / DETECTORS);
        crystals[i][1] = 150 * sinf(6.2831853f * (float)i / DETECTORS);
    }
    static skl_pet_event mine[EVENTS];
    for (int i = 0; i < EVENTS; i++) {
        float angle = (float)(skl_rank(context) * EVENTS + i), x = cosf(angle), y = sinf(angle);
        mine[i] = (skl_pet_event){.from = {10 - 150 * x, -6 - 150 * y, 0},
                                  .to = {10 + 150 * x, -6 + 150 * y, 0},
                                  .multiplicative = 1};
    }
    skl_pet_settings settings = {.grid = {.size = {SIDE, SIDE, 1}, .voxel = {4, 4, 4}}};
    skl_pet_scanner ring = {.crystals = (const float(*)[3])crystals, .crystal_count = DETECTORS};
    skl_pet_model *model;
    skl_vector *sensitivity, *image, *events;
    skl_pet_model_create(context, &settings, &model);
    skl_pet_image_create(model, &sensitivity);
    skl_pet_image_create(model, &image);
    skl_pet_sensitivity(model, &ring, skl_pet_pair_count(&ring), NULL, sensitivity, NULL);

    skl_pet_osem *osem;
    skl_pet_osem_create(model, NULL, &osem);
    skl_vector_wrap_const(context, "skl_pet_event", mine, EVENTS, &events);
    skl_pet_osem_add_events(osem, events);
    skl_pet_osem_make_subsets(osem, SUBSETS);
    skl_pet_osem_start(osem, sensitivity, 1, image);
    for (uint32_t step = 0; step < ITERATIONS * SUBSETS; step++)
        skl_pet_osem_update(osem, step % SUBSETS, sensitivity, image);

    float values[SIDE * SIDE];
    skl_vector_read(image, 0, skl_vector_length(image), values);
    int peak = 0;
    for (int voxel = 0; voxel < SIDE * SIDE; voxel++)
        peak = values[voxel] > values[peak] ? voxel : peak;
    if (skl_rank(context) == 0)
        printf("the source is at (%d, %d) mm\n", peak / SIDE * 4 - 62, peak % SIDE * 4 - 62);
    skl_pet_osem_destroy(osem);
    skl_pet_model_destroy(model);
    skl_finalize(context);
    MPI_Finalize();
}
