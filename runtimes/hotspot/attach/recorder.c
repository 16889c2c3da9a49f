// JFR tells neither when a recording began nor its exact bounds, so coredig's has them in its name:
// "coredig:since=1700000000:bytes=262144000:seconds=0:settings=profile".

#include "runtimes/hotspot/attach/recorder.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtimes/hotspot/attach/listener.h"

#define NAME_PREFIX "coredig:"
#define DUMP_NAME "recording.jfr"
#define DEFAULT_SIZE (250 * MIB)

enum {
    CHECK_SECONDS = 15,
    START_SECONDS = 60,
    DUMP_SECONDS = 120,
    LONGEST_SHOWN_SETTINGS = 200,
};

struct found {
    uint64_t id; // It is 0 if there is no recording of coredig's.
    char line[512];
};

// The JVM sets this flag when it first starts JFR, which asking it about recordings would do.
static struct error *may_have_recordings(struct hotspot *jvm, bool *may_have)
{
    struct cell flag;
    TRY(listener_read_flag(jvm, "FlightRecorder", &flag));
    *may_have = flag.kind == CELL_UNKNOWN || flag.bits;
    return NULL;
}

// A line reads "Recording 1: name=NAME maxsize=250.0MB (running)".
static struct error *find_recording(const struct listener *listener, struct found *found)
{
    AUTO_TEXT struct text reply = {0};
    *found = (struct found){0};
    AUTO_ERROR struct error *error = listener_call(listener, "JFR.check", CHECK_SECONDS, &reply);
    if (error && strstr(error->message, "Unknown diagnostic command"))
        return error_create(ERROR_UNSUPPORTED, "this JVM was built without JFR, which OpenJDK has "
                                               "from 8u272 on; use `profile` instead");
    TRY(TAKE(error));
    for (const char *line = text_string(&reply); *line && !found->id;) {
        size_t length = strcspn(line, "\n");
        snprintf(found->line, sizeof(found->line), "%.*s", (int)length, line);
        if (glob_match("Recording *: name=" NAME_PREFIX "*", found->line))
            found->id = strtoull(line + strlen("Recording "), NULL, 10);
        line += length + (line[length] != '\0');
    }
    return NULL;
}

// This connects only to a JVM that may have a recording.
static struct error *require_recording(struct listener *listener, struct hotspot *jvm,
                                       struct found *found)
{
    bool may_have;
    *listener = (struct listener){.user.temporary = -1, .socket = -1};
    *found = (struct found){0};
    TRY(may_have_recordings(jvm, &may_have));
    if (may_have) {
        TRY(listener_init(listener, jvm));
        TRY(find_recording(listener, found));
    }
    return found->id ? NULL
                     : error_create(ERROR_NOT_FOUND,
                                    "process %" PRIu64 " has no recording of "
                                    "coredig's; begin one with `record start`",
                                    target_pid(jvm->target));
}

// A command that fails has the status 0 all the same.
static struct error *refusal(enum error_code code, const char *action, const struct text *reply)
{
    AUTO_TEXT struct text line = {0};
    for (const char *next = text_string(reply); *next && line.length < KIB; next++) {
        if (*next != '\n')
            text_append_char(&line, *next);
        else if (next[1] && next[1] != '\n')
            text_append_char(&line, ' ');
    }
    return error_create(code, "the JVM could not %s: %s", action, text_string(&line));
}

static struct error *stop_recording(const struct listener *listener, uint64_t id)
{
    AUTO_TEXT struct text command = {0};
    AUTO_TEXT struct text reply = {0};
    text_format(&command, "JFR.stop name=%" PRIu64, id);
    TRY(listener_call(listener, text_string(&command), START_SECONDS, &reply));
    return strstr(text_string(&reply), "Stopped recording")
               ? NULL
               : refusal(ERROR_REFUSED, "stop the recording", &reply);
}

// These arguments of JFR.start would make it another recording than `record` promises.
static bool is_reserved(const char *option)
{
    static const char *const names[] = {"name=",   "filename=",   "duration=", "delay=",   "disk=",
                                        "maxage=", "dumponexit=", "maxsize=",  "settings="};
    array_each (name, names) {
        if (string_starts_with(option, *name))
            return true;
    }
    return false;
}

struct starting {
    const struct listener *listener;
    struct exchange exchange;
    struct text command;
    unsigned configurations;
};

static void starting_deinit(struct starting *starting)
{
    exchange_deinit(&starting->exchange);
    text_deinit(&starting->command);
}

// The JVM may have other mounts and another user, so it gets a copy of the file.
static struct error *add_file(struct starting *starting, const char *path)
{
    AUTO_CLOSE int file = -1;
    char name[32];
    snprintf(name, sizeof(name), "settings-%u.jfc", starting->configurations);
    TRY(file_open_regular(path, &file));
    if (!starting->exchange.user)
        TRY(exchange_init(&starting->exchange, &starting->listener->user));
    text_append(&starting->command, " settings=");
    exchange_append_path(&starting->exchange, name, &starting->command);
    return exchange_put(&starting->exchange, name, file);
}

static struct error *add_setting(struct starting *starting, const char *item)
{
    size_t key = strcspn(item, "=");
    bool is_file = string_ends_with(item, ".jfc") ? strchr(item, '/') || access(item, F_OK) == 0
                                                  : !item[key] && strchr(item, '/');
    if (is_file) {
        starting->configurations++;
        return add_file(starting, item);
    }
    if (key == 0 || strcspn(item, " \t") < key || is_reserved(item))
        return error_create(ERROR_USAGE,
                            "--settings takes default, profile, .jfc files, and settings such as "
                            "jdk.ClassLoad#enabled=true, not `%s`",
                            item);
    if (item[key]) {
        text_format(&starting->command, " %.*s=\"%s\"", (int)key, item, item + key + 1);
    } else {
        starting->configurations++;
        text_format(&starting->command, " settings=%s", item);
    }
    return NULL;
}

static struct error *write_start(struct starting *starting, const struct recorder_request *request)
{
    const char *settings = request->settings ?: "default";
    uint64_t size = request->max_size ?: DEFAULT_SIZE;
    uint64_t seconds = (request->max_age_ns + NS_PER_SECOND - 1) / NS_PER_SECOND;
    if (settings[strcspn(settings, "\"'\\\n\r")])
        return error_create(ERROR_USAGE, "--settings for JFR cannot have quotes, backslashes or "
                                         "newlines");
    text_format(&starting->command,
                "JFR.start name=\"" NAME_PREFIX "since=%lld:bytes=%" PRIu64 ":seconds=%" PRIu64
                ":settings=%.*s%s\" disk=true maxsize=%" PRIu64,
                (long long)time(NULL), size, seconds, LONGEST_SHOWN_SETTINGS, settings,
                strlen(settings) > LONGEST_SHOWN_SETTINGS ? "..." : "", size);
    if (seconds)
        text_format(&starting->command, " maxage=%" PRIu64 "s", seconds);
    AUTO_FREE char *items = ALLOCATED(strdup(settings));
    for (char *rest = items, *item; (item = strsep(&rest, ","));)
        TRY(add_setting(starting, item + strspn(item, " ")));
    return text_check(&starting->command);
}

static struct error *start(void *instance, const struct recorder_request *request)
{
    bool may_have;
    struct found found = {0};
    AUTO_TEXT struct text reply = {0};
    TRY(may_have_recordings(instance, &may_have));
    CLEANUP(listener_deinit) struct listener listener;
    TRY(listener_init(&listener, instance));
    if (may_have)
        TRY(find_recording(&listener, &found));
    if (found.id)
        return error_create(ERROR_USAGE,
                            "process %" PRIu64 " is being recorded already; end that with "
                            "`record stop`",
                            listener.user.pid);
    CLEANUP(starting_deinit) struct starting starting = {.listener = &listener};
    TRY(write_start(&starting, request));
    TRY(listener_call(&listener, text_string(&starting.command), START_SECONDS, &reply));
    const char *started = strstr(text_string(&reply), "Started recording ");
    if (!started && strstr(text_string(&reply), "Module jdk.jfr not found"))
        return error_create(ERROR_UNSUPPORTED, "this JVM lacks the module jdk.jfr; add it with "
                                               "jlink's --add-modules, or use `profile` instead");
    if (!started)
        return refusal(request->settings ? ERROR_USAGE : ERROR_REFUSED, "start recording", &reply);
    // The JVM only warns of a setting that it does not know.
    if (!strstr(text_string(&reply), "doesn't exist"))
        return NULL;
    TRY(stop_recording(&listener, strtoull(started + strlen("Started recording "), NULL, 10)));
    text_truncate(&reply, (size_t)(started - reply.data));
    return refusal(ERROR_USAGE, "use those settings", &reply);
}

static uint64_t number_after(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static struct error *give_status(void *instance, struct recorder_status *status)
{
    struct found found;
    CLEANUP(listener_deinit) struct listener listener;
    TRY(require_recording(&listener, instance, &found));
    uint64_t since = number_after(found.line, ":since=");
    uint64_t size = number_after(found.line, ":bytes=");
    uint64_t seconds = number_after(found.line, ":seconds=");
    uint64_t now = (uint64_t)time(NULL);
    status->running_ns = cell_if(since && since <= now, cell_count((now - since) * NS_PER_SECOND));
    status->max_size = cell_if(size, cell_size(size));
    status->max_age_ns = cell_if(seconds, cell_count(seconds * NS_PER_SECOND));
    const char *settings = strstr(found.line, ":settings=");
    const char *end = settings ? strstr(settings, " maxsize=") : NULL;
    if (end) {
        settings += strlen(":settings=");
        snprintf(status->settings, sizeof(status->settings), "%.*s", (int)(end - settings),
                 settings);
    }
    if (!string_ends_with(found.line, "(running)"))
        snprintf(status->note, sizeof(status->note), "Another tool has stopped the recording.");
    return NULL;
}

static struct error *dump(void *instance, int file, struct partial *partial)
{
    (void)partial;
    struct found found;
    AUTO_TEXT struct text command = {0};
    AUTO_TEXT struct text reply = {0};
    CLEANUP(listener_deinit) struct listener listener;
    TRY(require_recording(&listener, instance, &found));
    CLEANUP(exchange_deinit) struct exchange exchange;
    TRY(exchange_init(&exchange, &listener.user));
    text_format(&command, "JFR.dump name=%" PRIu64 " filename=", found.id);
    exchange_append_path(&exchange, DUMP_NAME, &command);
    TRY(text_check(&command));
    TRY(listener_call(&listener, text_string(&command), DUMP_SECONDS, &reply));
    if (!strstr(text_string(&reply), "Dumped recording"))
        return refusal(ERROR_REFUSED, "write the recording to its /tmp", &reply);
    return exchange_get(&exchange, DUMP_NAME, file);
}

static struct error *stop(void *instance)
{
    struct found found;
    CLEANUP(listener_deinit) struct listener listener;
    TRY(require_recording(&listener, instance, &found));
    return stop_recording(&listener, found.id);
}

const struct recorder_facet jfr_recorder_facet = {
    .size = sizeof(struct recorder_facet),
    .format = "jfr",
    .start = start,
    .status = give_status,
    .dump = dump,
    .stop = stop,
};
