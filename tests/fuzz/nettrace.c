// This target opens nettrace files, and asks for all their events and observations.

#include <sys/mman.h>

#include "repl/language/script.h"
#include "tests/fuzz/harness.h"

static volatile size_t sink;

static void touch_occurrence(const struct occurrence *occurrence)
{
    if (occurrence->thread && occurrence->thread->name)
        sink = strlen(occurrence->thread->name);
    for (size_t i = 0; occurrence->stack && i < occurrence->stack->count; i++)
        sink = strlen(occurrence->stack->frames[i].source.function);
}

static bool wants_type(void *context, const struct event_type *type)
{
    (void)context;
    return strlen(type->name) > 0;
}

// A cell is unknown, or of its field's kind.
static struct error *check_event(void *context, const struct event *event)
{
    (void)context;
    touch_occurrence(&event->occurrence);
    for (size_t i = 0; i < event->type->field_count; i++) {
        struct cell cell = event->fields[i];
        if (cell.kind != CELL_UNKNOWN && cell.kind != event->type->fields[i].kind)
            abort();
        sink = strlen(cell_has_text(cell) ? cell.text : event->type->fields[i].name);
    }
    return NULL;
}

static struct error *check_observation(void *context, const struct observation *observation)
{
    (void)context;
    touch_occurrence(&observation->occurrence);
    sink = strlen(observation->subject ?: "") + strlen(observation->detail ?: "");
    if ((observation->kind == OBSERVED_COLLECTION) != (observation->collection != NULL))
        abort();
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char command[64];
    struct session session;
    struct partial partial = {0};
    AUTO_CLOSE int file = memfd_create("recording", MFD_CLOEXEC);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    snprintf(command, sizeof(command), "open /proc/self/fd/%d", file);
    quiet_session_init(&session);
    error_destroy(script_run_text(&session, command));
    const struct program *program = session.program;
    if (program && string_equal(program->target->format, "nettrace")) {
        const struct events_facet *events = &program->runtime.events;
        error_destroy(events->each_event(
            program->instance, &(struct event_query){true, true, wants_type, check_event, NULL},
            &partial));
        error_destroy(events->each_observation(
            program->instance,
            &(struct observation_query){~0U, true, check_observation, NULL, true}, &partial));
        error_destroy(script_run_text(&session, "info; machine; settings"));
    }
    quiet_session_deinit(&session);
    return 0;
}
