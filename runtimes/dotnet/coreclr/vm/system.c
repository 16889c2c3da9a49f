#include "runtimes/dotnet/coreclr/vm/system.h"

// The third number of a file's version is the patch, and then the year of the build.
enum {
    YEARS = 100
};

struct error *clr_set_version(struct coreclr *clr, const char *file_version)
{
    unsigned long numbers[3];
    array_each (number, numbers) {
        char *rest;
        *number = strtoul(file_version, &rest, 10);
        if (*rest != '.')
            return NULL;
        file_version = rest + 1;
    }
    if (numbers[0] == 0 || numbers[0] >= YEARS)
        return NULL;
    clr->version = (unsigned)numbers[0];
    clr->full_version = ALLOCATED(
        arena_format(&clr->arena, "%lu.%lu.%lu", numbers[0], numbers[1], numbers[2] / YEARS));
    return NULL;
}
