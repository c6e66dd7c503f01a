/* Radioactive decay. The isotopes' values are those that CASToR 3.1.1 uses. */
#include "skelter_pet.h"

#include <math.h>

static const skl_pet_isotope isotopes[] = {
    {"F-18", 6586.2, 0.967},  {"C-11", 1223, 1},       {"N-13", 597.9, 1},
    {"O-15", 122.24, 1},      {"Ga-68", 4057.7, 0.89}, {"Rb-82", 76.38, 0.955},
    {"Zr-89", 282276, 0.227}, {"Cu-64", 45720, 0.179},
};

const skl_pet_isotope *skl_pet_isotope_at(uint32_t index)
{
    return index < sizeof isotopes / sizeof *isotopes ? &isotopes[index] : NULL;
}

/* An activity of 1 at the reference time is exp(-rate t) at time t. The frame's decays are the
 * integral of that over it. */
double skl_pet_rate_factor(const skl_pet_isotope *isotope, double start, double duration)
{
    if (!isotope)
        return 1 / duration;
    double rate = M_LN2 / isotope->half_life;
    double decays = exp(-rate * start) * -expm1(-rate * duration) / rate;
    return 1 / (decays * isotope->branching);
}
