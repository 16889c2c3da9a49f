// This file groups a recording's waits or exceptions by their place in the code, and finds when
// each place was at its worst. A little now and then is no trouble, however it adds up over hours.
#pragma once

#include "core/events/excerpt.h"

// A stretch is one wait, or one exception. Its texts are the tally's, and may be NULL.
struct stretch {
    uint64_t from_ns;
    uint64_t to_ns;
    double weight;
    uint64_t thread;
    const char *detail;
    uint64_t holder; // This thread had the lock, or the id is 0.
    const char *holder_name;
};

typedef VECTOR(struct stretch) stretches;

struct site {
    const char *subject;
    const char *place; // This reads as "function (file:line)", or is NULL.
    stretches stretches;
};

// A zeroed tally is empty.
struct site_tally {
    VECTOR(struct site *) sites;
    struct map by_key;
    struct map texts;
    struct text key;
    struct arena arena;
};

void site_tally_deinit(struct site_tally *tally);

// This adds a stretch to the site of that subject and of the observation's own innermost frame.
struct error *site_tally_add(struct site_tally *tally, const char *subject,
                             const struct observation *observation, double weight) MUST_CHECK;

// An episode is a run of a site's stretches.
struct episode {
    const struct site *site;
    const struct stretch *first;
    size_t count;
    uint64_t from_ns;
    uint64_t to_ns;
    double weight;
    const struct stretch *heaviest;
};

// This sorts the stretches, and gives the run whose weight is furthest above `tolerated` for each
// nanosecond that it lasts. A stretch within another of the same thread is a part of that.
struct episode site_find_episode(struct site *site, double tolerated);

typedef VECTOR(struct episode) episodes;

// This gives each site's episode, if it weighs at least `least`. The heaviest is first.
struct error *site_tally_find_episodes(struct site_tally *tally, double tolerated, double least,
                                       episodes *found) MUST_CHECK;

struct error *episode_count_threads(const struct episode *episode, size_t *count) MUST_CHECK;

// This adds up the stretches' whole lengths, of which their weights may be only a part.
uint64_t episode_duration(const struct episode *episode);
