#include "views.h"

#include "common/failure.h"
#include "labels.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_SIDE = 400, LARGEST_SIDE = 2048, MARGIN = 8, BACKGROUND = 48, LEVELS = 4096 };

/* The share of the counts that lies in voxels brighter than white. */
static const double saturated_share = 0.02;

/* A voxel with this share of all counts is a point source. */
static const double point_share = 0.005;

/* What points to the right, and what up, in each view. The patient is seen from the feet, from the
 * front and from the left. */
static const signed_axis scanner_views[3][2] = {
    {{0, 1}, {1, 1}}, {{0, 1}, {2, 1}}, {{1, 1}, {2, 1}}};
static const signed_axis patient_views[3][2] = {
    {{0, -1}, {1, 1}}, {{0, -1}, {2, 1}}, {{1, -1}, {2, 1}}};

typedef struct {
    const skl_pet_grid *grid;
    const float *image, *sensitivity;
    uint32_t through[3]; /* the voxel that the slices share */
    uint32_t pixels[3];  /* along each axis */
    orientation axes;
    signed_axis along[3][2]; /* the views' directions, in the scanner's axes */
} slices;

static void choose_directions(slices *self)
{
    for (int k = 0; k < 6; k++) {
        signed_axis shown =
            (self->axes == ORIENTATION_SCANNER ? scanner_views : patient_views)[k / 2][k % 2];
        for (int axis = 0; axis < 3; axis++) {
            signed_axis direction = orientation_direction(self->axes, axis);
            if (direction.axis == shown.axis)
                self->along[k / 2][k % 2] = (signed_axis){axis, direction.sign * shown.sign};
        }
    }
}

static uint32_t view_width(const slices *self, int view)
{
    return self->pixels[self->along[view][0].axis];
}

static uint32_t view_height(const slices *self, int view)
{
    return self->pixels[self->along[view][1].axis];
}

/* Chooses the voxel that the slices share: the centroid of the counts, or the voxel with the most
 * counts if that is a point source. */
static void find_centre(slices *self)
{
    const uint32_t *size = self->grid->size;
    double total = 0;
    double max_counts = 0;
    double moment[3] = {0};
    size_t voxel = 0;
    uint32_t at[3];
    for (at[2] = 0; at[2] < size[2]; at[2]++) {
        for (at[1] = 0; at[1] < size[1]; at[1]++) {
            for (at[0] = 0; at[0] < size[0]; at[0]++, voxel++) {
                double counts = (double)self->image[voxel] * self->sensitivity[voxel];
                total += counts;
                for (int axis = 0; axis < 3; axis++)
                    moment[axis] += counts * at[axis];
                if (counts > max_counts)
                    memcpy(self->through, at, sizeof at);
                max_counts = fmax(max_counts, counts);
            }
        }
    }
    bool is_spread_out = max_counts < point_share * total;
    for (int axis = 0; axis < 3 && is_spread_out; axis++)
        self->through[axis] = (uint32_t)lround(moment[axis] / total);
}

static void choose_pixels(slices *self)
{
    const skl_pet_grid *grid = self->grid;
    double longest = 0;
    double pixel = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        longest = fmax(longest, grid->size[axis] * grid->voxel[axis]);
        pixel = fmin(pixel, grid->voxel[axis]);
    }
    /* A whole number of pixels spans the smallest side of a voxel, enough to bring the longest side
     * of the grid to USUAL_SIDE pixels. It never gets more than LARGEST_SIDE. */
    pixel = fmax(pixel / ceil(USUAL_SIDE * pixel / longest), longest / LARGEST_SIDE);
    for (int axis = 0; axis < 3; axis++)
        self->pixels[axis] = (uint32_t)fmax(1, round(grid->size[axis] * grid->voxel[axis] / pixel));
}

/* The voxel at a pixel of a view, counted from its lower left corner. */
static size_t voxel_at(const slices *self, int view, uint32_t right, uint32_t up)
{
    const uint32_t *size = self->grid->size;
    size_t index[3] = {self->through[0], self->through[1], self->through[2]};
    const uint32_t pixel[2] = {right, up};
    for (int k = 0; k < 2; k++) {
        int axis = self->along[view][k].axis;
        index[axis] = (2 * (size_t)pixel[k] + 1) * size[axis] / (2 * (size_t)self->pixels[axis]);
        if (self->along[view][k].sign < 0)
            index[axis] = size[axis] - 1 - index[axis];
    }
    return index[0] + size[0] * (index[1] + size[1] * index[2]);
}

/* The value that is shown as white, found from a histogram of the counts in the three slices. Its
 * levels are spaced evenly in the logarithm, so one histogram serves any range of floats. */
static double choose_white(const slices *self)
{
    enum { PER_OCTAVE = 16, LEVEL_OF_ONE = LEVELS / 2 };
    double counts[LEVELS] = {0};
    double total = 0;
    for (int view = 0; view < 3; view++) {
        for (uint32_t up = 0; up < view_height(self, view); up++) {
            for (uint32_t right = 0; right < view_width(self, view); right++) {
                size_t voxel = voxel_at(self, view, right, up);
                double value = self->image[voxel];
                double level = value > 0 ? LEVEL_OF_ONE + ceil(PER_OCTAVE * log2(value)) : 0;
                counts[(int)fmin(fmax(level, 0), LEVELS - 1)] += value * self->sensitivity[voxel];
                total += value * self->sensitivity[voxel];
            }
        }
    }
    int level = LEVELS - 1;
    for (double above = 0; level > 0 && above + counts[level] <= saturated_share * total;)
        above += counts[level--];
    return exp2((double)(level - LEVEL_OF_ONE) / PER_OCTAVE);
}

/* "+x" or "L", for the side that a direction in the scanner's axes points to. */
static void name_side(orientation axes, signed_axis towards, char name[3])
{
    signed_axis direction = orientation_direction(axes, towards.axis);
    direction.sign *= towards.sign;
    if (axes == ORIENTATION_SCANNER)
        (void)snprintf(name, 3, "%c%c", direction.sign > 0 ? '+' : '-', 'x' + direction.axis);
    else
        (void)snprintf(name, 3, "%c", toupper((unsigned char)*orientation_side(direction)));
}

/* Each label is at the middle of its edge: within the view, or outside one that is too thin. */
static void label_sides(const slices *self, int view, const int corner[2], picture *canvas)
{
    const int extent[2] = {(int)view_width(self, view), (int)view_height(self, view)};
    for (int side = 0; side < 4; side++) {
        int k = side / 2, sign = side % 2 ? 1 : -1;
        char name[3];
        signed_axis towards = self->along[view][k];
        towards.sign *= k == 0 ? sign : -sign; /* rows count downwards */
        name_side(self->axes, towards, name);

        const int size[2] = {LABEL_WIDTH * (int)strlen(name), LABEL_HEIGHT};
        int at[2] = {corner[0] + (extent[0] - size[0]) / 2, corner[1] + (extent[1] - size[1]) / 2};
        int outwards = extent[k] < 4 * size[k] ? size[k] : 0;
        at[k] = corner[k] + (sign > 0 ? extent[k] - size[k] : 0) + sign * outwards;
        label_draw(canvas, name, at[0], at[1]);
    }
}

static void draw(const slices *self, picture *canvas)
{
    double white = choose_white(self);
    uint32_t left = MARGIN;
    int corners[3][2];
    for (int view = 0; view < 3; view++) {
        uint32_t width = view_width(self, view);
        uint32_t height = view_height(self, view);
        size_t bottom = (canvas->height + height) / 2 - 1;
        for (uint32_t up = 0; up < height; up++) {
            uint8_t *row = canvas->pixels + (bottom - up) * canvas->width + left;
            for (uint32_t right = 0; right < width; right++) {
                double share = self->image[voxel_at(self, view, right, up)] / white;
                row[right] = (uint8_t)lround(UINT8_MAX * fmin(fmax(share, 0), 1));
            }
        }
        corners[view][0] = (int)left;
        corners[view][1] = (int)(bottom + 1 - height);
        left += width + MARGIN;
    }
    for (int view = 0; view < 3; view++)
        label_sides(self, view, corners[view], canvas);
}

bool views_write(output *file, const skl_pet_grid *grid, orientation axes, const float *image,
                 const float *sensitivity)
{
    slices self = {.grid = grid, .image = image, .sensitivity = sensitivity, .axes = axes};
    choose_directions(&self);
    find_centre(&self);
    choose_pixels(&self);
    picture canvas = {.width = MARGIN, .format = PICTURE_GREY};
    for (int view = 0; view < 3; view++) {
        canvas.width += view_width(&self, view) + MARGIN;
        if (canvas.height < view_height(&self, view) + 2 * MARGIN)
            canvas.height = view_height(&self, view) + 2 * MARGIN;
    }
    size_t count = (size_t)canvas.width * canvas.height;
    canvas.pixels = allocate(count, 1, "the picture");
    if (!canvas.pixels)
        return false;
    memset(canvas.pixels, BACKGROUND, count);
    draw(&self, &canvas);
    bool ok = picture_write(file, &canvas);
    free(canvas.pixels);
    return ok;
}
