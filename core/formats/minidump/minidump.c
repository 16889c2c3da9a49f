#include "core/formats/minidump/minidump.h"

#include "core/base/limits.h"
#include "core/base/unicode.h"

#define FURTHEST (UINT64_C(1) << 61) // Two of these add up without overflowing.

enum {
    LONGEST_STRING = 2048, // This is in bytes. Real paths and names are far shorter.
    PROCESSOR_X86 = 0,
    PROCESSOR_ARM = 5,
    PROCESSOR_X64 = 9,
    PROCESSOR_ARM64 = 12,
    PROCESSOR_BREAKPAD_ARM64 = 0x8003,
    FIRST_BREAKPAD_PLATFORM = 0x8000,
};

bool minidump_matches(struct bytes start)
{
    return bytes_start_with(start, (struct bytes){(const uint8_t *)"MDMP", strlen("MDMP")});
}

struct bytes minidump_bytes(struct minidump *dump, uint64_t offset, uint64_t size)
{
    if (size > 0)
        dump->extent = max_u64(dump->extent, min_u64(offset, FURTHEST) + min_u64(size, FURTHEST));
    return bytes_slice(dump->file, offset, size);
}

static bool copy_start(struct bytes bytes, size_t size, void *record)
{
    if (bytes.size < size)
        return false;
    memcpy(record, bytes.data, size);
    return true;
}

struct error *minidump_init(struct minidump *dump, struct bytes file)
{
    struct minidump_header *header = &dump->header;
    struct minidump_stream stream;
    *dump = (struct minidump){.file = file};
    if (!copy_start(minidump_bytes(dump, 0, sizeof(*header)), sizeof(*header), header))
        return NULL;
    if (header->stream_count > LIMIT_STREAMS)
        return limit_passed("streams", LIMIT_STREAMS);
    struct bytes directory =
        minidump_bytes(dump, header->directory, header->stream_count * sizeof(stream));
    for (size_t at = 0;
         copy_start(bytes_slice(directory, at, sizeof(stream)), sizeof(stream), &stream);
         at += sizeof(stream)) {
        // A writer leaves spare entries of the directory with the type 0.
        if (!stream.type)
            continue;
        struct bytes contents = minidump_bytes(dump, stream.location.offset, stream.location.size);
        if (stream.type < STREAM_TYPE_COUNT && !dump->streams[stream.type].size)
            dump->streams[stream.type] = contents;
    }
    return NULL;
}

bool minidump_read(const struct minidump *dump, enum stream_type type, size_t size, void *record)
{
    return copy_start(dump->streams[type], size, record);
}

struct minidump_list minidump_list(const struct minidump *dump, enum stream_type type,
                                   size_t entry_size)
{
    struct bytes stream = dump->streams[type];
    struct cursor header = cursor_at(stream, 0);
    struct minidump_list list = {.entry_size = entry_size};
    uint64_t header_size = sizeof(uint32_t);
    if (type == STREAM_MEMORY_64) {
        header_size = sizeof(struct minidump_ranges_64);
        list.count = cursor_unsigned(&header, sizeof(uint64_t));
    } else if (type == STREAM_REGIONS || type == STREAM_UNLOADED_MODULES) {
        header_size = cursor_unsigned(&header, sizeof(uint32_t));
        list.entry_size = cursor_unsigned(&header, sizeof(uint32_t));
        list.count = cursor_unsigned(&header, sizeof(uint32_t));
    } else {
        list.count = cursor_unsigned(&header, sizeof(uint32_t));
        // Some writers pad the count to eight bytes.
        if (stream.size == sizeof(uint64_t) + list.count * entry_size)
            header_size = sizeof(uint64_t);
    }
    struct bytes entries = bytes_slice(stream, header_size, stream.size);
    list.entries = entries.data;
    list.count =
        list.entry_size < entry_size ? 0 : min_u64(list.count, entries.size / list.entry_size);
    return list;
}

void minidump_append_string(struct minidump *dump, uint64_t offset, struct text *text)
{
    uint32_t size;
    if (!offset || !copy_start(minidump_bytes(dump, offset, sizeof(size)), sizeof(size), &size))
        return;
    text_append_utf16(text,
                      minidump_bytes(dump, offset + sizeof(size), min_u64(size, LONGEST_STRING)));
}

void minidump_measure_memory(struct minidump *dump)
{
    struct minidump_range range;
    minidump_each (range, dump, STREAM_MEMORY)
        minidump_bytes(dump, range.location.offset, range.location.size);
    struct minidump_ranges_64 all;
    struct minidump_range_64 large;
    uint64_t size = 0;
    if (!minidump_read(dump, STREAM_MEMORY_64, sizeof(all), &all))
        return;
    minidump_each (large, dump, STREAM_MEMORY_64)
        size = min_u64(size + min_u64(large.size, FURTHEST), FURTHEST);
    minidump_bytes(dump, all.offset, size);
}

// Breakpad and Crashpad write minidumps of other systems, under numbers of their own.
static const char *platform_name(uint32_t platform)
{
    switch (platform) {
    case 0x8101:
        return "macOS";
    case 0x8102:
        return "iOS";
    case 0x8201:
        return "Linux";
    case 0x8203:
        return "Android";
    default:
        return "another system";
    }
}

static const char *process_name(uint16_t processor)
{
    switch (processor) {
    case PROCESSOR_X86:
        return "a 32-bit process on x86";
    case PROCESSOR_ARM:
        return "a 32-bit process on Arm";
    case PROCESSOR_ARM64:
    case PROCESSOR_BREAKPAD_ARM64:
        return "a process on arm64";
    default:
        return "a process on another processor";
    }
}

// A 32-bit process on 64-bit Windows has this library, which only a 64-bit dumper sees.
static bool has_wow64(struct minidump *dump)
{
    struct minidump_module module;
    minidump_each (module, dump, STREAM_MODULES) {
        AUTO_TEXT struct text path = {0};
        minidump_append_string(dump, module.path, &path);
        const char *name = strrchr(text_string(&path), '\\');
        if (name && string_equal_ignoring_case(name, "\\wow64.dll"))
            return true;
    }
    return false;
}

struct error *minidump_require_x64(struct minidump *dump, const char *path)
{
    struct minidump_system system;
    if (!minidump_read(dump, STREAM_SYSTEM, sizeof(system), &system))
        return error_create(ERROR_CORRUPT,
                            "%s is a minidump that is cut off or damaged, or was never finished: "
                            "it does not say which system it is of; " MINIDUMP_CUT_OFF_REMEDY,
                            path);
    if (system.platform >= FIRST_BREAKPAD_PLATFORM)
        return error_create(ERROR_UNSUPPORTED,
                            "%s is a minidump of %s, from Breakpad or Crashpad; coredig reads "
                            "those of Windows, so open it with minidump-stackwalk or lldb",
                            path, platform_name(system.platform));
    if (system.processor == PROCESSOR_X64 && !has_wow64(dump))
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "%s is a Windows minidump of %s; coredig reads those of 64-bit processes "
                        "on x86-64, so open it with WinDbg",
                        path,
                        system.processor == PROCESSOR_X64 ? "a 32-bit process under WOW64"
                                                          : process_name(system.processor));
}
