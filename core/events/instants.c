#include "core/events/instants.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "core/base/clock.h"

#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY ((int64_t)(24 * NS_PER_HOUR))

void timestamp_from_epoch(uint64_t time_ns, struct timestamp *timestamp)
{
    time_t seconds = (time_t)(time_ns / NS_PER_SECOND);
    unsigned microseconds = (unsigned)(time_ns % NS_PER_SECOND / NS_PER_US);
    struct tm parts;
    char date[16];
    char clock[16];
    gmtime_r(&seconds, &parts);
    strftime(date, sizeof(date), "%F", &parts);
    strftime(clock, sizeof(clock), "%T", &parts);
    snprintf(timestamp->full, sizeof(timestamp->full), "%sT%s.%06uZ", date, clock, microseconds);
    snprintf(timestamp->clock, sizeof(timestamp->clock), "%s.%03u", clock, microseconds / 1000);
}

void text_append_duration(struct text *text, uint64_t span_ns)
{
    if (span_ns >= 10 * NS_PER_MINUTE)
        text_format(text, "%.0f min", (double)span_ns / NS_PER_MINUTE);
    else if (span_ns >= NS_PER_SECOND)
        text_format(text, "%.1f s", (double)span_ns / NS_PER_SECOND);
    else
        text_format(text, "%.*f ms", span_ns < 10 * NS_PER_MS && span_ns % NS_PER_MS ? 1 : 0,
                    (double)span_ns / NS_PER_MS);
}

void text_append_span(struct text *text, uint64_t from_ns, uint64_t to_ns)
{
    const int date_length = (int)strlen("2025-03-01");
    struct timestamp from;
    struct timestamp to;
    timestamp_from_epoch(from_ns, &from);
    timestamp_from_epoch(to_ns, &to);
    text_format(text, "%.*s %s to ", date_length, from.full, from.clock);
    if (from_ns / NS_PER_DAY != to_ns / NS_PER_DAY)
        text_format(text, "%.*s ", date_length, to.full);
    text_format(text, "%s UTC", to.clock);
}

static bool parse_offset(const char *text, const struct recording_facts *facts, uint64_t *time_ns)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"", NS_PER_SECOND},
                 {"ms", NS_PER_MS},
                 {"s", NS_PER_SECOND},
                 {"m", NS_PER_MINUTE},
                 {"h", NS_PER_HOUR}};
    bool is_from_end = *text == '-';
    text += is_from_end;
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    array_each (unit, units) {
        double span = round(number * (double)unit->ns);
        if (!string_equal(end, unit->name) || span > (double)INT64_MAX / 2)
            continue;
        *time_ns = is_from_end ? facts->end_ns - min_u64((uint64_t)span, facts->end_ns)
                               : facts->start_ns + (uint64_t)span;
        return true;
    }
    return false;
}

// The result counts from midnight in UTC, and so may be negative or past a day.
static bool parse_time_of_day(const char *text, int64_t *since_midnight_ns)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%H:%M", &parts);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &parts);
    if (!rest)
        return false;
    int64_t fraction_ns = 0;
    if (*rest == '.' && isdigit((unsigned char)rest[1])) {
        int64_t place = NS_PER_SECOND;
        for (rest++; isdigit((unsigned char)*rest); rest++)
            fraction_ns += (*rest - '0') * (place /= 10);
    }
    if (*rest)
        rest = string_equal(rest, "z") ? "" : strptime(rest, "%z", &parts);
    int64_t seconds = (parts.tm_hour * 60L + parts.tm_min) * 60 + parts.tm_sec - parts.tm_gmtoff;
    *since_midnight_ns = seconds * (int64_t)NS_PER_SECOND + fraction_ns;
    return rest && !*rest;
}

static bool parse_date_and_time(const char *text, uint64_t *time_ns)
{
    enum {
        FIRST_YEAR = 71, // A year counts from 1900, and these fit in 63 bits of nanoseconds.
        LAST_YEAR = 360,
    };
    struct tm parts = {0};
    int64_t since_midnight_ns;
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    int day = parts.tm_mday;
    if (!rest || !*rest || !strchr("Tt ", *rest) || parts.tm_year < FIRST_YEAR ||
        parts.tm_year > LAST_YEAR || !parse_time_of_day(rest + 1, &since_midnight_ns))
        return false;
    *time_ns = (uint64_t)(timegm(&parts) * (int64_t)NS_PER_SECOND + since_midnight_ns);
    return parts.tm_mday == day;
}

static struct error *choose_day(const char *text, int64_t since_midnight_ns,
                                const struct recording_facts *facts, uint64_t *time_ns)
{
    int64_t ahead = (since_midnight_ns - (int64_t)(facts->start_ns % NS_PER_DAY)) % NS_PER_DAY;
    uint64_t after_start = (uint64_t)(ahead < 0 ? ahead + NS_PER_DAY : ahead);
    uint64_t before_start = NS_PER_DAY - after_start;
    uint64_t length = facts->end_ns - facts->start_ns;
    if (after_start + NS_PER_DAY <= length)
        return error_create(ERROR_USAGE,
                            "the recording has %s on more than one day; give the date too, as in "
                            "2025-03-01T14:02:00Z",
                            text);
    bool is_before = after_start > length && before_start < after_start - length;
    *time_ns = is_before ? facts->start_ns - min_u64(before_start, facts->start_ns)
                         : facts->start_ns + after_start;
    return NULL;
}

struct error *instant_parse(const char *text, const struct recording_facts *facts,
                            uint64_t *time_ns)
{
    int64_t since_midnight_ns;
    if (parse_offset(text, facts, time_ns) || parse_date_and_time(text, time_ns))
        return NULL;
    if (parse_time_of_day(text, &since_midnight_ns))
        return choose_day(text, since_midnight_ns, facts, time_ns);
    return error_create(ERROR_USAGE,
                        "`%s` is no time such as 90s (after the start), -30s (before the end), "
                        "14:02 (UTC), 14:02:10+02:00 or 2025-03-01T14:02:00Z",
                        text);
}
