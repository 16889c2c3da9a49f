// This header works out shares, so that every command rounds them alike.
#pragma once

#include <math.h>
#include <stdint.h>

// The result is rounded to one decimal place.
static inline double percent_of_whole(uint64_t part, uint64_t whole)
{
    return round(1000.0 * (double)part / (double)(whole ? whole : 1)) / 10;
}
