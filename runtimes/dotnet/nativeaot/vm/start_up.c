#include "runtimes/dotnet/nativeaot/vm/start_up.h"

#include <elf.h>
#include <stdio.h>

#include "runtimes/dotnet/nativeaot/vm/processor.h"
#include "runtimes/dotnet/nativeaot/vm/system.h"

// The function does next to nothing but return the address.
static struct error *read_getter(struct nativeaot *aot, uint64_t getter, uint64_t *address)
{
    AUTO_VECTOR instructions code = {0};
    TRY(module_disassemble(aot->module, getter, &code));
    vector_each (instruction, &code) {
        if (!*address)
            *address = instruction->target;
    }
    return NULL;
}

static struct error *find_version_by_symbol(struct nativeaot *aot, uint64_t *address)
{
    struct symbol getter;
    TRY(module_find_symbol(aot->module, "RhGetRuntimeVersion", &getter));
    return read_getter(aot, getter.address, address);
}

// Without symbols, the version is the one string constant that is three numbers and begins with the
// major version.
static struct error *find_version_by_shape(struct nativeaot *aot, uint64_t *address)
{
    struct module_section section;
    char prefix[16];
    TRY(module_require_binary(aot->module));
    TRY(module_find_section(aot->module, aot->system->constants_section, &section));
    struct bytes constants = section.bytes;
    size_t length = (size_t)snprintf(prefix, sizeof(prefix), "%c%u.0.", '\0', aot->version);
    size_t matches = 0;
    struct cursor rest = cursor_at(constants, 0);
    while (cursor_has_more(&rest)) {
        const uint8_t *found =
            memmem(constants.data + rest.offset, constants.size - rest.offset, prefix, length);
        if (!found)
            break;

        // The match begins with the NUL that ends the previous string.
        size_t start = (size_t)(found - constants.data) + 1;
        rest = cursor_at(constants, start - 1 + length);
        struct cursor tail = rest;
        const char *patch = cursor_string(&tail);
        if (patch && *patch && !patch[strspn(patch, "0123456789")]) {
            *address = section.range.start + start;
            matches++;
        }
    }
    if (matches != 1)
        *address = 0;
    return NULL;
}

struct error *start_up_find_version(struct nativeaot *aot)
{
    enum {
        LONGEST_VERSION = 64
    };
    uint64_t address = 0;
    enum layout_source source = SOURCE_DISASSEMBLY;
    if (error_consume(find_version_by_symbol(aot, &address))) {
        source = SOURCE_SEARCH;
        TRY(find_version_by_shape(aot, &address));
    }
    AUTO_TEXT struct text version = {0};
    TRY(target_read_string(aot->target, address, LONGEST_VERSION, &version));
    if (strtoul(text_string(&version), NULL, 10) == aot->version) {
        layout_set(&aot->layout, AOT_VERSION_STRING, address, source);
        aot->full_version = ALLOCATED(text_keep(&version, &aot->arena));
    }
    return NULL;
}

// The code that reads the setting PROCESSOR_COUNT goes on to store the count, whichever way it gets
// one.
static struct error *derive_processor_count(struct nativeaot *aot)
{
    AUTO_VECTOR instructions code = {0};
    uint64_t reader;
    TRY(module_find_code_using(aot->module, "PROCESSOR_COUNT", &reader));
    TRY(module_disassemble(aot->module, reader, &code));
    vector_each (instruction, &code) {
        if (instruction->stores && instruction->target) {
            if (instruction->access_size == sizeof(uint32_t))
                layout_set(&aot->layout, AOT_PROCESSOR_COUNT, instruction->target,
                           SOURCE_DISASSEMBLY);
            break;
        }
    }
    return NULL;
}

// RhGetCrashInfoBuffer stores the buffer's size through its argument, and returns the buffer.
static struct error *derive_crash_record(struct nativeaot *aot)
{
    struct module_section code;
    uint64_t buffer = 0;
    TRY(module_require_binary(aot->module));
    TRY(module_find_section(aot->module, ".text", &code));
    uint64_t getter = aot->processor->find_crash_getter(&code);
    if (getter)
        TRY(read_getter(aot, getter, &buffer));
    if (buffer)
        layout_set(&aot->layout, AOT_CRASH_RECORD, buffer, SOURCE_DISASSEMBLY);
    return NULL;
}

struct error *start_up_derive_row(void *context, size_t row)
{
    if (row == AOT_CRASH_RECORD)
        return derive_crash_record(context);
    return row == AOT_PROCESSOR_COUNT ? derive_processor_count(context) : NULL;
}

// This finds the first address that a function passes as the first argument of a call.
static struct error *find_first_argument(struct nativeaot *aot, uint64_t function,
                                         uint64_t *argument)
{
    AUTO_VECTOR instructions code = {0};
    TRY(module_disassemble(aot->module, function, &code));
    vector_each (instruction, &code) {
        *argument = instruction->target;
        if (*argument &&
            instruction_sets(aot->target, instruction, target_argument_register(aot->target, 0)) &&
            instruction->access_size == 0)
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "%s does not start as expected", module_name(aot->module));
}

// The entry point hands `main` to the C library. `main` finds its own module by the address of the
// managed Main, and later jumps there.
static struct error *find_managed_main(struct nativeaot *aot, uint64_t *address)
{
    struct symbol symbol;
    if (!error_consume(module_find_symbol(aot->module, "__managed__Main", &symbol))) {
        *address = symbol.address;
        return NULL;
    }
    uint64_t native_main = 0;
    TRY(find_first_argument(aot, target_auxiliary_value(aot->target, AT_ENTRY), &native_main));
    return find_first_argument(aot, native_main, address);
}

uint64_t start_up_next_stop(void *instance)
{
    struct nativeaot *aot = instance;
    uint64_t address = 0;
    bool is_waiting = (aot->debug_header || aot->descriptor) && !aot->has_started;
    return is_waiting && !error_consume(find_managed_main(aot, &address)) ? address : 0;
}
