#include "source.h"

#include "random.h"

/* What a sphere emits beyond the background. */
static double excess(const phantom_sphere *sphere)
{
    double cube = sphere->radius * sphere->radius * sphere->radius;
    return sphere->activity > 1 ? (sphere->activity - 1) * 4 / 3 * M_PI * cube : 0;
}

source source_of(const phantom *object)
{
    double background = M_PI * object->radius * object->radius * object->length;
    source self = {object, background, background};
    for (size_t k = 0; k < object->sphere_count; k++)
        self.total += excess(&object->spheres[k]);
    return self;
}

static void draw_in_sphere(uint64_t *state, const phantom_sphere *sphere, double point[3])
{
    double square = 2;
    while (square > 1) {
        square = 0;
        for (int axis = 0; axis < 3; axis++) {
            double offset = draw_symmetric(state);
            point[axis] = sphere->center[axis] + sphere->radius * offset;
            square += offset * offset;
        }
    }
}

void source_draw(const source *self, uint64_t *state, double point[3])
{
    const phantom *object = self->object;
    double beyond = draw_uniform(state) * self->total - self->background;
    for (size_t k = 0; beyond > 0 && k < object->sphere_count; k++) {
        beyond -= excess(&object->spheres[k]);
        if (beyond <= 0) {
            draw_in_sphere(state, &object->spheres[k], point);
            return;
        }
    }
    draw_in_disc(state, point);
    point[0] *= object->radius;
    point[1] *= object->radius;
    point[2] = draw_symmetric(state) * object->length / 2;
}
