#include "repl/syntax/suggestion.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/text.h"

enum {
    LONGEST = 40,
    SHORTEST_PREFIX = 3
};

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, substitutions and swaps of neighbours each count one.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = min_u64(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = min_u64(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = min_u64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed = strlen(suggestion->typed);
    size_t length = strlen(candidate);
    if (typed > LONGEST || length > LONGEST)
        return;
    bool is_prefix =
        typed >= SHORTEST_PREFIX && strncasecmp(candidate, suggestion->typed, typed) == 0;
    size_t distance = is_prefix ? 1 : edit_distance(suggestion->typed, typed, candidate, length);
    if (distance * 3 <= max_u64(typed, length) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
