// These commands open a target and describe it: its runtime, machine, modules and memory map.

#include <elf.h>

#include "core/program/layout.h"
#include "core/target/own_file.h"
#include "core/target/system.h"
#include "repl/commands/commands.h"
#include "repl/commands/target/info_row.h"
#include "repl/session/overview.h"

static struct error *run_open(struct call *call)
{
    TRY(session_open_core(call->session, call_word(call, 0), call_word(call, 1)));
    return call->session->at_prompt ? overview_show(call->session) : NULL;
}

const struct command command_open = {
    .name = "open",
    .operands = "CORE [EXECUTABLE]",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 2,
    .summary = "Open a core dump in place of the current target",
    .example = "open core.4711 ./App",
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .changes_target = true,
    .run = run_open,
};

static struct error *run_info(struct call *call)
{
    struct program *program = call->program;
    const struct target *target = program->target;
    struct runtime_description runtime;
    program_describe(program, &runtime);
    AUTO_TEXT struct text lacks = {0};
    TRY(overview_list_lacks(program, &lacks));
    const struct module *executable = program->modules->executable;
    const struct file_contents *contents = target_contents(target);
    const struct module_file *debug = runtime.module ? module_debug_file(runtime.module) : NULL;
    return emit(
        call, info_row, .runtime = cell_text(program->runtime.name),
        .version = cell_text(runtime.version), .collector = cell_text(runtime.collector),
        .executable = cell_text(executable ? executable->path : NULL),
        .pid = cell_if(target->pid, cell_unsigned(target->pid)),
        .command_line = cell_text(target->command_line),
        .architecture = cell_text(contents ? contents->architecture : target->arch->name),
        .system = cell_text(contents ? contents->system : system_of(target)->name),
        .system_version = cell_text(target->machine.release), .format = cell_text(target->format),
        .thread_count = cell_count(target->threads.count), .core = cell_text(target->path),
        .debug_file = cell_text(debug ? debug->path : NULL), .lacks = cell_lines(lacks.data));
}

const struct command command_info = {
    .name = "info",
    .summary = "The runtime, its version and collector, and what the dump lacks",
    .help = "format is core, minidump, hprof, jfr, nettrace or process. system is linux or "
            "windows, or what a runtime's own file says.",
    .example = "info",
    .table =
        {
            COLUMNS(INFO_COLUMNS),
            .style = STYLE_RECORD,
        },
    .also_reads = READS_HEAP_DUMP,
    .run = run_info,
    .on_recording = &recorded_info,
};

#define MACHINE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(physical_memory, CELL_SIZE, 0)                                                          \
    PUBLIC(memory_limit, CELL_SIZE, 0)                                                             \
    PUBLIC(limited_by, CELL_TEXT, 0)                                                               \
    PUBLIC(cpu_count, CELL_COUNT, 0)                                                               \
    PUBLIC(page_size, CELL_SIZE, 0)
DEFINE_ROW(machine_row, MACHINE_COLUMNS);

static struct error *run_machine(struct call *call)
{
    struct program *program = call->program;
    const struct recorded_machine *recorded = &program->target->machine;
    struct machine machine = {0};
    struct error *error =
        program->instance ? program_call(program, "the machine", setup.machine, &machine) : NULL;
    // What the dumper has recorded stands in for what a runtime does not say.
    TRY(recorded->release ? partial_go_on_without(&call->partial, "of the runtime's figures", error)
                          : error);
    if (machine.physical_memory.kind == CELL_UNKNOWN && recorded->physical_memory)
        machine.physical_memory = cell_size(recorded->physical_memory);
    if (machine.cpu_count.kind == CELL_UNKNOWN && recorded->cpu_count)
        machine.cpu_count = cell_count(recorded->cpu_count);
    uint64_t page_size = recorded->page_size ? recorded->page_size
                                             : target_auxiliary_value(program->target, AT_PAGESZ);
    return emit(call, machine_row, .physical_memory = machine.physical_memory,
                .memory_limit = machine.memory_limit, .limited_by = machine.limited_by,
                .cpu_count = machine.cpu_count,
                .page_size = cell_if(page_size, cell_size(page_size)));
}

const struct command command_machine = {
    .name = "machine",
    .summary = "Memory, processors and page size, as the target's runtime saw them",
    .help = "In a container, physical_memory is the container's limit. memory_limit is what the "
            "runtime lets its heap reach: the heap limit if one is in force, and else "
            "physical_memory. Without a runtime, a minidump gives what the system told its dumper.",
    .example = "machine",
    .table =
        {
            COLUMNS(MACHINE_COLUMNS),
            .style = STYLE_RECORD,
        },
    .also_reads = READS_RECORDING,
    .run = run_machine,
};

#define LAYOUT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(name, CELL_TEXT, 0)                                                                     \
    SECRET(value, CELL_TEXT, 0)                                                                    \
    SECRET(number, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(source, CELL_TEXT, 0)
DEFINE_ROW(offset_row, LAYOUT_COLUMNS);

static struct error *emit_layout_row(void *context, const struct layout_spec *spec,
                                     const struct layout_row *row)
{
    enum {
        LARGEST_IN_DECIMAL = 0xffff
    };
    struct call *call = context;
    const char *source = layout_source_name(row->source);
    AUTO_TEXT struct text value = {0};
    text_append_cell(&value, row->value > LARGEST_IN_DECIMAL ? cell_address(row->value)
                                                             : cell_unsigned(row->value));
    return emit(call, offset_row, .name = cell_text(spec->name),
                .value = cell_if(source, cell_text(value.data)),
                .number = cell_if(source, cell_unsigned(row->value)), .source = cell_text(source));
}

static struct error *run_layout(struct call *call)
{
    return program_call(call->program, "a layout", setup.layout, emit_layout_row, call);
}

const struct command command_layout = {
    .name = "layout",
    .summary = "Each address and offset that coredig relies on, with its source",
    .help = "The sources are runtime (what it publishes about itself), symbols, dwarf, pdb, "
            "disassembly, search and table (by version).",
    .example = "layout | where source == \"table\"",
    .table = {COLUMNS(LAYOUT_COLUMNS)},
    .also_reads = READS_HEAP_DUMP,
    .run = run_layout,
};

#define MODULES_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(module, CELL_TEXT, COLUMN_NAMES_MODULE)                                                 \
    PUBLIC(version, CELL_TEXT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(symbols, CELL_TEXT, 0)                                                                  \
    PUBLIC(path, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)                                      \
    PUBLIC(build_id, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    PUBLIC(binary, CELL_TEXT, COLUMN_HIDDEN)                                                       \
    PUBLIC(debug_file, CELL_TEXT, COLUMN_HIDDEN)                                                   \
    PUBLIC(problem, CELL_TEXT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(tried, CELL_LINES, COLUMN_OPTIONAL)                                                     \
    PUBLIC(debug_tried, CELL_LINES, COLUMN_HIDDEN)                                                 \
    PUBLIC(proven, CELL_BOOL, COLUMN_OPTIONAL)
DEFINE_ROW(modules_row, MODULES_COLUMNS);

static struct error *emit_module(struct call *call, struct module *module)
{
    const struct module_file *binary = NULL;
    AUTO_ERROR struct error *problem = module_binary(module, &binary);
    const struct module_file *debug = module_debug_file(module);
    AUTO_TEXT struct text build_id = {0};
    text_append_build_id(&build_id, module->build_id);
    const char *symbols = debug && debug->debug_format ? debug->debug_format
                          : debug || binary            ? "symbols"
                                                       : "none";
    return emit(call, modules_row, .address = cell_address(module->start),
                .size = cell_size(module->end - module->start), .module = cell_text(module->name),
                .version = cell_text(module->version), .symbols = cell_text(symbols),
                .path = cell_text(module->path), .build_id = cell_text(build_id.data),
                .binary = cell_text(binary ? binary->path : NULL),
                .debug_file = cell_text(debug ? debug->path : NULL),
                .problem = cell_text(problem ? problem->message : NULL),
                .tried = cell_lines(binary ? NULL : module->binary.tried),
                .debug_tried = cell_lines(debug ? NULL : module->debug.tried));
}

static bool is_wanted(const struct call *call, const char *name)
{
    const char *pattern = call_word(call, 0);
    return !pattern || glob_match(pattern, name) || module_name_matches(name, pattern);
}

static struct error *emit_unloaded(struct call *call)
{
    const struct target *target = call->program->target;
    if (target->images.count == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "only a minidump records which modules were unloaded");
    vector_each (image, &target->images) {
        const char *name = target_base_name(target, image->path);
        if (image->is_unloaded && is_wanted(call, name))
            TRY(emit(call, modules_row, .address = cell_address(image->start),
                     .size = cell_size(image->end - image->start), .module = cell_text(name),
                     .symbols = cell_text("none")));
    }
    return NULL;
}

static struct error *emit_managed_module(void *context, const struct managed_module *module)
{
    struct call *call = context;
    if (!is_wanted(call, module->name))
        return NULL;
    struct managed_debug_file debug = {0};
    if (program_offers(call->program, code.module_debug_file))
        TRY(call->program->runtime.code.module_debug_file(call->program->instance, module, &debug));
    const struct error *problem = module->problem ? module->problem : debug.problem;
    const struct module *image = modules_at(call->program->modules, module->start);
    return emit(
        call, modules_row, .address = cell_if(module->start, cell_address(module->start)),
        .size = cell_if(module->size, cell_size(module->size)), .module = cell_text(module->name),
        .version = cell_text(image && image->start == module->start ? image->version : NULL),
        .symbols = cell_text(module->problem ? "none" : "metadata"),
        .path = cell_text(module->path), .debug_file = cell_text(debug.path),
        .problem = cell_text(problem ? problem->message : NULL),
        .proven = cell_if(!module->problem, cell_bool(!module->is_unproven)));
}

static struct error *note_start(void *context, const struct managed_module *module)
{
    return module->start ? map_put(context, module->start, context) : NULL;
}

static struct error *run_modules(struct call *call)
{
    if (call_option(call, "unloaded"))
        return emit_unloaded(call);
    struct program *program = call->program;
    AUTO_MAP struct map managed = {0};
    // On Windows, the system lists the runtime's assemblies too.
    if (program->target->images.count > 0 && program_offers(program, code.modules))
        TRY(error_keep_fatal(
            program->runtime.code.modules(program->instance, note_start, &managed)));
    vector_each (module, &program->modules->all) {
        if (is_wanted(call, module->name) && !map_get(&managed, module->start))
            TRY(emit_module(call, module));
    }
    return program_offers(program, code.modules)
               ? program->runtime.code.modules(program->instance, emit_managed_module, call)
               : NULL;
}

const struct command command_modules = {
    .name = "modules",
    .operands = "[GLOB]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .options = {{"unloaded", NULL, "the libraries that a minidump records as unloaded, instead",
                 OPERAND_NONE}},
    .summary = "Loaded programs, libraries and assemblies, and the files found for them",
    .help = "tried lists where a binary that is missing was looked for, and debug_tried the same "
            "for its debug file. proven is false for an assembly whose names come from a file that "
            "the dump cannot tell from a rebuild.",
    .example = "modules | select module build_id debug_file",
    .table = {COLUMNS(MODULES_COLUMNS), .if_empty = "No module matches."},
    .run = run_modules,
};

#define MAPS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(end, CELL_ADDRESS, 0)                                                                   \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(present, CELL_SIZE, 0)                                                                  \
    PUBLIC(permissions, CELL_TEXT, 0)                                                              \
    PUBLIC(offset, CELL_UNSIGNED, COLUMN_OPTIONAL | COLUMN_HEX)                                    \
    PUBLIC(path, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)
DEFINE_ROW(maps_row, MAPS_COLUMNS);

static struct error *run_maps(struct call *call)
{
    vector_each (mapping, &call->program->target->mappings) {
        const char permissions[] = {
            mapping->permissions & MAY_READ ? 'r' : '-',
            mapping->permissions & MAY_WRITE ? 'w' : '-',
            mapping->permissions & MAY_EXECUTE ? 'x' : '-',
            '\0',
        };
        TRY(emit(call, maps_row, .address = cell_address(mapping->start),
                 .end = cell_address(mapping->end),
                 .size = cell_size(mapping->end - mapping->start),
                 .present = cell_size(mapping->held),
                 .permissions = cell_if(mapping->permissions_known, cell_text(permissions)),
                 .offset = cell_if(mapping->path, cell_unsigned(mapping->file_offset)),
                 .path = cell_text(mapping->path)));
    }
    return NULL;
}

const struct command command_maps = {
    .name = "maps",
    .summary = "The address space, and how much of each part the dump holds",
    .example = "maps | sort -present | head 5",
    .table = {COLUMNS(MAPS_COLUMNS)},
    .run = run_maps,
};
