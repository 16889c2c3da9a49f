// The command `snapshot` saves a process, at once or when its memory passes a bound.

#include <inttypes.h>

#include "core/snapshot/snapshot.h"
#include "core/target/linux/procfs.h"
#include "core/trace/threshold.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/open_ended.h"

// A process whose heap cannot be read for this long is taken to have none.
#define START_UP_PATIENCE_NS (30 * NS_PER_SECOND)

enum {
    MOST_KEPT = 1000,
    // The wait between two looks at the condition is at least this many times as long as a look
    // takes, or else a second.
    LEAST_IDLE_RATIO = 100,
};

static struct error *read_options(struct call *call, struct snapshot_options *options)
{
    const char *path = call_word(call, 0);
    struct snapshot_destination *destination = &options->destination;
    *options = (struct snapshot_options){.stream = call_option(call, "stream")};
    *destination = (struct snapshot_destination){
        .path = string_equal(path, "-") ? NULL : path,
        .stream = STDOUT_FILENO,
        .compresses = call_option(call, "compress") || string_ends_with(path, ".zst"),
        .keep = 1,
    };
    TRY(call_option_number(call, "keep", &destination->keep));
    if (destination->keep == 0 || destination->keep > MOST_KEPT)
        return call_misused(call, "--keep takes 1 to %d", MOST_KEPT);
    if (destination->path)
        return NULL;
    if (call_option(call, "keep"))
        return call_misused(call, "--keep needs a file's name");
    if (isatty(STDOUT_FILENO))
        return error_create(ERROR_USAGE, "standard output is a terminal; redirect it, and with ssh "
                                         "or `kubectl exec` leave out -t");
    struct output *output = &call->session->output;
    const struct readers *readers = &call->session->readers;
    if (output->channel.file != readers->standard_output.file || output->has_written)
        return error_create(ERROR_USAGE, "standard output has other text on it; make `snapshot -` "
                                         "the first command that prints");
    // From here on standard output is the snapshot's alone.
    output->channel = readers->standard_error;
    return NULL;
}

#define SNAPSHOT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(file, CELL_TEXT, 0)                                                                     \
    PUBLIC(pause_us, CELL_INTEGER, 0)                                                              \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(on_disk, CELL_SIZE, 0)                                                                  \
    PUBLIC(buffered, CELL_SIZE, 0)                                                                 \
    PUBLIC(streamed, CELL_SIZE, 0)                                                                 \
    PUBLIC(reading, CELL_SIZE, COLUMN_OPTIONAL)                                                    \
    PUBLIC(pid, CELL_INTEGER, 0)                                                                   \
    PUBLIC(time, CELL_TEXT, 0)
DEFINE_ROW(snapshot_row, SNAPSHOT_COLUMNS);

static struct error *take(struct call *call, struct snapshot_options *options, struct cell reading)
{
    struct snapshot_result result;
    struct timestamp time;
    timestamp_from_monotonic(monotonic_ns(), &time);
    options->stay_paused = call->session->control.holds_process;
    TRY(snapshot_write(call->program, options, &result, &call->partial));
    return emit(call, snapshot_row, .file = cell_text(call_word(call, 0)),
                .pause_us = cell_integer((int64_t)(result.pause_ns / NS_PER_US)),
                .size = cell_size(result.size), .on_disk = cell_size(result.stored),
                .buffered = cell_size(result.buffered), .streamed = cell_size(result.streamed),
                .reading = reading, .pid = cell_integer((int64_t)call->program->target->pid),
                .time = cell_text(time.full));
}

struct monitoring {
    struct call *call;
    struct snapshot_options options;
    struct threshold threshold;
    struct limits limits;
    uint64_t interval_ns;
    uint64_t gap_ns;
    uint64_t rests_until_ns; // No further snapshot of this process is taken before this time.
    uint64_t last_read_ns;
    uint64_t taken;
};

static struct error *begin_with_process(struct monitoring *monitoring)
{
    monitoring->rests_until_ns = 0;
    monitoring->last_read_ns = monotonic_ns();
    return snapshot_prepare(monitoring->call->program, &monitoring->options);
}

static struct error *follow_restart(struct monitoring *monitoring)
{
    bool has_restarted;
    TRY(call_follow_restart(monitoring->call, &has_restarted));
    return has_restarted ? begin_with_process(monitoring) : NULL;
}

static struct error *look(struct monitoring *monitoring, uint64_t *cost_ns)
{
    struct call *call = monitoring->call;
    struct cell reading;
    bool is_passed;
    uint64_t now = monotonic_ns();
    TRY(threshold_check(call->program, &monitoring->threshold, &reading, &is_passed));
    *cost_ns = monotonic_ns() - now;
    if (reading.kind != CELL_UNKNOWN)
        monitoring->last_read_ns = now;
    else if (now - monitoring->last_read_ns > START_UP_PATIENCE_NS)
        return program_require(call->program, program_offers(call->program, live.meter),
                               "a heap's size");
    if (!is_passed || now < monitoring->rests_until_ns)
        return NULL;
    TRY(take(call, &monitoring->options, reading));
    monitoring->taken++;
    monitoring->rests_until_ns = monotonic_ns() + monitoring->gap_ns;
    return call_option(call, "keep") ? NULL : error_stop();
}

static struct error *monitor_threshold(struct monitoring *monitoring)
{
    struct session *session = monitoring->call->session;
    for (;;) {
        uint64_t cost_ns = 0;
        bool is_gone = call_process_has_ended(monitoring->call);
        if (is_gone && !session->control.process_name)
            return monitoring->taken
                       ? NULL
                       : error_create(ERROR_NOT_FOUND,
                                      "the process ended before a snapshot was taken; lower "
                                      "the bound, or give its name to follow restarts");
        struct error *error = is_gone ? follow_restart(monitoring) : look(monitoring, &cost_ns);
        if (error && (error->code == ERROR_STOP || !call_process_has_ended(monitoring->call)))
            return error_ignore(error, ERROR_STOP);
        TRY(error_keep_fatal(error));
        uint64_t idle_ns =
            max_u64(monitoring->interval_ns, min_u64(cost_ns * LEAST_IDLE_RATIO, NS_PER_SECOND));
        if (!limits_wait(monitoring->call, &monitoring->limits, monotonic_ns() + idle_ns))
            return NULL;
    }
}

static struct error *run_snapshot(struct call *call)
{
    const char *condition = call_option(call, "when");
    struct monitoring monitoring = {
        .call = call, .interval_ns = 100 * NS_PER_MS, .gap_ns = 60 * NS_PER_SECOND};
    TRY(live_require(call->session, call->command->name));
    TRY(read_options(call, &monitoring.options));
    live_end_brief_pause(call->session);
    if (!condition)
        return take(call, &monitoring.options, cell_unknown());
    TRY(threshold_parse(condition, &monitoring.threshold));
    TRY(call_option_seconds(call, "interval", &monitoring.interval_ns));
    TRY(call_option_seconds(call, "gap", &monitoring.gap_ns));
    TRY(limits_read(call, &monitoring.limits));
    live_let_go(call->session);

    TRY(begin_with_process(&monitoring));
    call->table.streams = true;
    return monitor_threshold(&monitoring);
}

const struct command command_snapshot = {
    .name = "snapshot",
    .operands = "FILE",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .options =
        {
            {"when", "CONDITION", "wait for cgroup, rss or heap to pass a size or a share",
             OPERAND_WORD},
            {"keep", "N", "keep this many files, and with --when go on watching", OPERAND_WORD},
            {"gap", "S", "the least time between two snapshots of one process (60)", OPERAND_WORD},
            {"interval", "S", "seconds between looks at the condition (0.1)", OPERAND_WORD},
            {"duration", "S", "stop watching after this many seconds", OPERAND_WORD},
            {"compress", NULL, "with zstd, as for a name that ends in .zst", OPERAND_NONE},
            {"stream", NULL, "write during the pause: slower, but it takes no memory",
             OPERAND_NONE},
        },
    .summary = "Write the process as a sparse ELF core, between collections",
    .help = "The core carries the process's binaries and its runtime's debug file, so it opens on "
            "another machine. FILE may be - for standard output, and results then go to standard "
            "error. A condition is like 'cgroup > 85%' or 'heap > 1GiB', and reading is the figure "
            "that passed it. A process that was given by name is followed when it restarts. With "
            "--keep, the older files of app.core are app.1.core, app.2.core and so on. It replaces "
            "an earlier snapshot, but no other dump.",
    .example = "snapshot app.core --when 'rss > 1MiB'",
    .table =
        {
            COLUMNS(SNAPSHOT_COLUMNS),
            .style = STYLE_RECORD,
            .if_empty = "The condition was not met.",
        },
    .pause = PAUSE_NEVER,
    .run = run_snapshot,
};
