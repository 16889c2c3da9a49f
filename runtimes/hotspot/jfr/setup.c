#include "runtimes/hotspot/jfr/setup.h"

#include <ctype.h>

#include "runtimes/hotspot/heap/spaces.h"

struct spelling {
    const char *pattern;
    const char *name;
};

// A NULL pattern ends the table, and its name is the result if no other matches.
static const char *respell(const struct spelling *table, const char *text)
{
    while (table->pattern && !(text && glob_match(table->pattern, text)))
        table++;
    return table->name;
}

// The JVM writes "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built
// on …", and async-profiler only the version.
static struct error *read_version(struct jfr_recording *recording, const char *text)
{
    static const struct spelling systems[] = {
        {"* for linux-*", "linux"}, {"* for windows-*", "windows"}, {"* for bsd-*", "macos"}, {0}};
    static const struct spelling architectures[] = {
        {"*-amd64 JRE*", "x86-64"}, {"*-aarch64 JRE*", "arm64"}, {"*-x86 JRE*", "x86"}, {0}};
    struct jfr_identity *identity = &recording->identity;
    identity->facts.system = respell(systems, text);
    identity->facts.architecture = respell(architectures, text);
    const char *start = strstr(text, "), built on");
    while (start && start > text && start[-1] != '(')
        start--;
    start = start ?: text;
    size_t length = strspn(start, "0123456789._");
    if (length > 0)
        identity->version = ALLOCATED(arena_substring(&recording->arena, start, length));
    return NULL;
}

static struct error *note_jvm(struct jfr_recording *recording, struct jfr_reader *reader,
                              const struct jfr_record *event)
{
    struct recording_facts *facts = &recording->identity.facts;
    const char *options = jfr_text(reader, event, M_jvmArguments) ?: "";
    const char *command = jfr_text(reader, event, M_javaArguments) ?: "";
    facts->pid = jfr_amount(event, M_pid);
    facts->process_start_ns = jfr_amount(event, M_jvmStartTime) * NS_PER_MS;
    if (*options || *command)
        facts->command_line =
            ALLOCATED(arena_format(&recording->arena, "java%s%s%s%s", *options ? " " : "", options,
                                   *command ? " " : "", command));
    return read_version(recording, jfr_text(reader, event, M_jvmVersion) ?: "");
}

// Among other lines, the text has "uname: Linux 6.1.0 #1 SMP …", on JDK 8 without the first space.
static struct error *note_system(struct jfr_recording *recording, const char *text)
{
    const char *release = text ? strstr(text, "uname:") : NULL;
    if (!release)
        return NULL;
    release += strlen("uname:");
    release += strspn(release, " ");
    release += strcspn(release, "0123456789\n");
    if (isdigit((unsigned char)*release))
        recording->identity.facts.system_version =
            ALLOCATED(arena_substring(&recording->arena, release, strcspn(release, " \n")));
    return NULL;
}

static const char *name_collector(struct jfr_reader *reader, const struct jfr_record *event)
{
    static const struct spelling collectors[] = {
        {"G1*", "G1"}, {"Parallel*", "Parallel"},     {"SerialOld", "Serial"},
        {"Z*", "ZGC"}, {"Shenandoah*", "Shenandoah"}, {"ConcurrentMarkSweep", "CMS"},
        {0},
    };
    return jfr_text_matches(reader, event, M_youngCollector, "ParallelScavenge")
               ? "Parallel"
               : respell(collectors, jfr_text(reader, event, M_oldCollector));
}

// What a container allows counts before what its host has, in whichever order they come.
static void note_machine(struct jfr_identity *identity, const struct jfr_record *event)
{
    struct machine *machine = &identity->machine;
    uint64_t memory = jfr_amount(event, M_memoryLimit) ?: jfr_amount(event, M_totalSize);
    uint64_t processors = jfr_amount(event, M_effectiveCpuCount) ?: jfr_amount(event, M_hwThreads);
    if (memory &&
        (machine->physical_memory.kind == CELL_UNKNOWN || memory < machine->physical_memory.bits))
        machine->physical_memory = cell_size(memory);
    if (processors &&
        (machine->cpu_count.kind == CELL_UNKNOWN || event->class->role == ROLE_CONTAINER))
        machine->cpu_count = cell_count(processors);
    if (event->class->role == ROLE_PROCESSORS)
        identity->processors = processors;
    if (jfr_amount(event, M_maxSize)) {
        machine->memory_limit = cell_size(jfr_amount(event, M_maxSize));
        machine->limited_by = cell_text("heap limit");
    }
}

static struct error *note_identity(void *context, struct jfr_reader *reader,
                                   const struct jfr_record *event)
{
    struct jfr_recording *recording = context;
    struct jfr_identity *identity = &recording->identity;
    switch (event->class->role) {
    case ROLE_JVM:
        return identity->version ? NULL : note_jvm(recording, reader, event);
    case ROLE_SYSTEM:
        return identity->facts.system_version
                   ? NULL
                   : note_system(recording, jfr_text(reader, event, M_osVersion));
    case ROLE_COLLECTORS:
        identity->collector = name_collector(reader, event);
        return NULL;
    default:
        note_machine(identity, event);
        return NULL;
    }
}

struct error *jfr_read_identity(struct jfr_recording *recording)
{
    struct jfr_walk walk = {.roles = ROLES(JVM) | ROLES(SYSTEM) | ROLES(COLLECTORS) |
                                     ROLES(PROCESSORS) | ROLES(MEMORY) | ROLES(CONTAINER) |
                                     ROLES(HEAP_LIMITS),
                            .most_chunks = 1,
                            .skips_stacks = true,
                            .visit = note_identity,
                            .context = recording};
    recording->identity.facts.generations[0] = YOUNG;
    recording->identity.facts.generations[1] = OLD;
    recording->identity.facts.oldest_generation = OLD;
    return jfr_walk(recording, &walk, &(struct partial){0});
}

void jfr_describe(void *instance, struct runtime_description *description)
{
    const struct jfr_recording *recording = instance;
    *description = (struct runtime_description){.title = "HotSpot",
                                                .version = recording->identity.version,
                                                .collector = recording->identity.collector};
}

struct error *jfr_machine(void *instance, struct machine *machine)
{
    const struct jfr_recording *recording = instance;
    *machine = recording->identity.machine;
    return NULL;
}

struct flags {
    struct jfr_recording *recording;
    struct arena arena;
    struct map by_name;
    VECTOR(struct named_cell *) list;
};

static void flags_deinit(struct flags *flags)
{
    vector_deinit(&flags->list);
    map_deinit(&flags->by_name);
    arena_deinit(&flags->arena);
}

static struct cell read_flag_value(struct jfr_reader *reader, const struct jfr_record *event)
{
    const struct jfr_field *field = jfr_class_field(event->class, M_value);
    if (!field || field->is_array)
        return cell_unknown();
    switch (field->class->form) {
    case FORM_BOOLEAN:
        return cell_bool(event->slots[M_value]);
    case FORM_DOUBLE:
        return cell_real(jfr_real(event, M_value));
    case FORM_INT:
    case FORM_LONG:
        return (struct cell){.kind = field->is_unsigned ? CELL_UNSIGNED : CELL_INTEGER,
                             .bits = event->slots[M_value]};
    default:
        return cell_text(jfr_text(reader, event, M_value) ?: "");
    }
}

// Each chunk lists the flags anew, and the last value counts.
static struct error *note_flag(void *context, struct jfr_reader *reader,
                               const struct jfr_record *event)
{
    static const struct spelling origins[] = {
        {"Default", "default"},          {"Command line", "command line"},
        {"Environment*", "environment"}, {"Config file", "config file"},
        {"Management", "management"},    {"Ergonomic", "ergonomic"},
        {"Attach*", "attach"},           {"Internal", "internal"},
        {"JImage*", "jimage"},           {0},
    };
    struct flags *flags = context;
    const char *name = jfr_text(reader, event, M_name);
    if (!name || !jfr_has(event, M_origin))
        return NULL;
    struct named_cell *flag = map_get_name(&flags->by_name, name);
    if (!flag) {
        flag = ALLOCATED(arena_new(&flags->arena, struct named_cell, 1));
        flag->name = ALLOCATED(arena_string(&flags->arena, name));
        TRY(map_put_name(&flags->by_name, flag->name, flag));
        TRY(vector_push(&flags->list, flag));
    }
    flag->origin = respell(origins, jfr_text(reader, event, M_origin));
    flag->cell = read_flag_value(reader, event);
    return flag->cell.kind == CELL_TEXT
               ? jfr_intern(flags->recording, flag->cell.text, &flag->cell.text)
               : NULL;
}

struct error *jfr_each_flag(void *instance, setting_visitor *visit, void *context)
{
    CLEANUP(flags_deinit) struct flags flags = {.recording = instance};
    struct jfr_walk walk = {.roles = ROLES(FLAG), .visit = note_flag, .context = &flags};
    TRY(jfr_survey_require(instance));
    TRY(jfr_walk(instance, &walk, &(struct partial){0}));
    if (flags.list.count == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "the JVM's flags were not recorded; record with JFR's default "
                            "settings, which have jdk.BooleanFlag#enabled=true and its like");
    vector_each (flag, &flags.list)
        TRY(visit(context, *flag));
    return NULL;
}
