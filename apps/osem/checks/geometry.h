/* Small measures of lines, boxes and lists of numbers. */
#ifndef OSEM_CHECKS_GEOMETRY_H
#define OSEM_CHECKS_GEOMETRY_H

#include "osem/scanner/scanner.h"

#include <math.h>

typedef struct {
    double low[3], high[3];
} box;

box box_empty(void);
void box_include(box *self, const float point[3]);
box box_of_crystals(const scanner *machine);
box box_of_ends(const skl_pet_event *events, size_t count);
box box_of_grid(const skl_pet_grid *grid);

static inline double box_side(const box *self, int axis)
{
    return self->high[axis] - self->low[axis];
}

static inline double box_middle(const box *self, int axis)
{
    return (self->low[axis] + self->high[axis]) / 2;
}

/* The longer side across the z axis. */
static inline double box_width(const box *self)
{
    return fmax(box_side(self, 0), box_side(self, 1));
}

/* For messages: "x -90 to 90, y -90 to 90 and z -48 to 48 mm". */
typedef struct {
    char text[160];
} box_text;

box_text box_describe(const box *self);

/* The part of the segment from + t step, t from 0 to 1, that is in the box: t from range[0] to
 * range[1]. Returns false if there is none. */
bool box_clip(const box *self, const double from[3], const double step[3], double range[2]);

/* An event's line of response as from + t step. */
typedef struct {
    double from[3], step[3], length;
} segment;

segment segment_of(const skl_pet_event *event);

/* How near to the z axis the segment comes, for t from first to last. */
double segment_radius(const segment *line, double first, double last);

static inline double azimuth_of(const float point[3])
{
    return atan2((double)point[1], (double)point[0]);
}

/* The angle between two azimuths, from 0 to pi. */
static inline double angle_between(double one, double other)
{
    return fabs(remainder(one - other, 2 * M_PI));
}

/* The checks divide the ring into this many equal sectors, whatever the scanner's blocks. */
enum { SECTORS = 36 };

static inline int sector_of(const float point[3])
{
    return (int)((azimuth_of(point) / (2 * M_PI) + 1) * SECTORS) % SECTORS;
}

/* The value below which this share of the values lies. It leaves them sorted. There must be at
 * least one. */
double quantile(double *values, size_t count, double share);

#endif
