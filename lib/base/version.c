#include "skelter.h"

const char *skl_version(void)
{
    return PACKAGE_VERSION;
}
