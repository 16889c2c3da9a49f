#include "repl/commands/recorded/excerpt_options.h"

#include "core/events/instants.h"

static struct error *read_instant(const struct call *call, const char *name,
                                  const struct excerpt *excerpt, uint64_t *time_ns)
{
    const char *text = call_option(call, name);
    return text ? error_wrap(instant_parse(text, &excerpt->facts, time_ns), "--%s", name) : NULL;
}

static bool has_no_zone(const char *time)
{
    const char *clock = time ? strchr(time, ':') : NULL;
    return clock && !strpbrk(clock, "Zz+-");
}

// Someone who means another zone than UTC most often lands outside the recording.
static struct error *check_span(const struct call *call, const struct excerpt *excerpt)
{
    const struct recording_facts *facts = &excerpt->facts;
    bool from_lacks_zone = has_no_zone(call_option(call, "from"));
    bool to_lacks_zone = has_no_zone(call_option(call, "to"));
    AUTO_TEXT struct text whole = {0};
    text_append(&whole, "the recording, which runs from ");
    text_append_span(&whole, facts->start_ns, facts->end_ns);
    if (from_lacks_zone || to_lacks_zone)
        text_append(&whole, "; a time is in UTC unless it has a zone, as 14:02+02:00 has");
    if (excerpt->from_ns > facts->end_ns || excerpt->to_ns <= facts->start_ns)
        return error_create(ERROR_USAGE, "the span is outside %s", text_string(&whole));
    if (excerpt->from_ns >= excerpt->to_ns)
        return error_create(ERROR_USAGE, "--to must be later than --from");
    if ((from_lacks_zone && excerpt->from_ns + 60 * NS_PER_SECOND < facts->start_ns) ||
        (to_lacks_zone && excerpt->to_ns > facts->end_ns + 60 * NS_PER_SECOND))
        session_warn(call->session, "the span reaches outside %s", text_string(&whole));
    return NULL;
}

struct error *call_excerpt(struct call *call, struct excerpt *excerpt)
{
    TRY(excerpt_init(excerpt, call->program, &call->partial));
    excerpt->thread_glob = call_option(call, "thread");
    TRY(read_instant(call, "from", excerpt, &excerpt->from_ns));
    TRY(read_instant(call, "to", excerpt, &excerpt->to_ns));
    return check_span(call, excerpt);
}
