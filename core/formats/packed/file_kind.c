#include "core/formats/packed/file_kind.h"

#include <byteswap.h>
#include <elf.h>

#include "core/arch/arch.h"
#include "core/files/mapped_file.h"
#include "core/formats/elf/core_header.h"

#define HOW_TO_DUMP                                                                                \
    "give an ELF core written by `snapshot`, the kernel, gcore or createdump, or a minidump"
#define MAGIC(TEXT)                                                                                \
    {                                                                                              \
        (const uint8_t *)(TEXT), sizeof(TEXT) - 1                                                  \
    }

struct kind {
    struct bytes magic;
    const char *name;
    const char *remedy; // It is NULL if coredig reads the kind.
};

static const struct kind kinds[] = {
    {MAGIC("MDMP"), "a Windows minidump", NULL},
    {MAGIC("PAGEDU"), "a dump of the Windows kernel", "open it with WinDbg"},
    {MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O file, from macOS", "open it with lldb"},
    {MAGIC("\xce\xfa\xed\xfe"), "a Mach-O file, from macOS", "open it with lldb"},
    {MAGIC("JAVA PROFILE"), "an hprof heap dump", NULL},
    {MAGIC("\x14\0\0\0!FastSerialization"), "a gcdump", "open it with dotnet-gcdump or PerfView"},
    {MAGIC("Nettrace"), "a .NET trace", NULL},
    {MAGIC("FLR\0"), "a JFR recording", NULL},
    {MAGIC("BSJB"), "a portable PDB", HOW_TO_DUMP},
    {MAGIC("Microsoft C/C++ MSF"), "a PDB", HOW_TO_DUMP},
    {MAGIC("MZ"), "a Windows program or a .NET assembly", HOW_TO_DUMP},
    {MAGIC("#!"), "a script", HOW_TO_DUMP},
    {MAGIC("\xca\xfe\xba\xbe"), "a Java class", HOW_TO_DUMP},
    {MAGIC("\xda\xda\xfe\xca"), "a JDK's image of its modules", HOW_TO_DUMP},
    {MAGIC("PK\3\4"), "a zip archive", "unpack the core from it"},
    {MAGIC("MSCF\0\0\0\0"), "a cabinet archive", "unpack the dump from it"},
    {MAGIC("7z\xbc\xaf\x27\x1c"), "a 7-Zip archive", "unpack the dump from it"},
    {MAGIC("BZh"), "compressed with bzip2", "pipe it in: bzcat FILE | coredig -"},
};

bool file_kind_is_apport(struct bytes start)
{
    return bytes_start_with(start, (struct bytes)MAGIC("ProblemType: "));
}

bool file_kind_is_gzip(struct bytes start)
{
    return bytes_start_with(start, (struct bytes)MAGIC("\x1f\x8b"));
}

bool file_kind_is_zip(struct bytes start)
{
    return bytes_start_with(start, (struct bytes)MAGIC("PK\3\4"));
}

bool file_kind_is_packed(struct bytes start)
{
    // These are zstd, with the skippable frame that pzstd puts first; lz4, new and old; and xz.
    static const struct bytes compressed[] = {
        MAGIC("\x28\xb5\x2f\xfd"), MAGIC("\x50\x2a\x4d\x18"), MAGIC("\x04\x22\x4d\x18"),
        MAGIC("\x02\x21\x4c\x18"), MAGIC("\3757zXZ\0"),
    };
    array_each (magic, compressed) {
        if (bytes_start_with(start, *magic))
            return true;
    }
    return file_kind_is_gzip(start) || file_kind_is_zip(start) || file_kind_is_apport(start);
}

static const char *machine_name(unsigned machine)
{
    static const struct {
        unsigned machine;
        const char *name;
    } names[] = {{EM_X86_64, "x86-64"}, {EM_386, "x86"},   {EM_AARCH64, "arm64"}, {EM_ARM, "Arm"},
                 {EM_PPC64, "POWER"},   {EM_S390, "s390"}, {EM_RISCV, "RISC-V"}};
    array_each (known, names) {
        if (known->machine == machine)
            return known->name;
    }
    return "another processor";
}

static struct error *check_elf(const char *path, struct bytes start)
{
    Elf64_Ehdr header;
    if (start.size < sizeof(header))
        return error_create(ERROR_CORRUPT,
                            "%s is cut off after %zu bytes, in its header; " CUT_OFF_REMEDY, path,
                            start.size);
    memcpy(&header, start.data, sizeof(header));
    bool is_swapped = header.e_ident[EI_DATA] == ELFDATA2MSB;
    bool is_wide = header.e_ident[EI_CLASS] == ELFCLASS64;
    unsigned machine = is_swapped ? bswap_16(header.e_machine) : header.e_machine;
    if ((is_swapped ? bswap_16(header.e_type) : header.e_type) != ET_CORE)
        return error_create(
            ERROR_USAGE, "%s is a program or library, not a core dump; give its core dump as well",
            path);
    if (is_wide && !is_swapped && arch_find((uint16_t)machine))
        return NULL;
    return error_create(
        ERROR_UNSUPPORTED,
        "%s is a %s-bit core of %s; coredig reads 64-bit cores of x86-64 and arm64, "
        "so open it with gdb",
        path, is_wide ? "64" : "32", machine_name(machine));
}

static const struct kind *find_kind(struct bytes start)
{
    enum {
        TAR_MAGIC_OFFSET = 257
    };
    static const struct kind tar = {MAGIC("ustar"), "a tar archive", "unpack the core from it"};
    array_each (kind, kinds) {
        if (bytes_start_with(start, kind->magic))
            return kind;
    }
    return bytes_start_with(bytes_slice(start, TAR_MAGIC_OFFSET, SIZE_MAX), tar.magic) ? &tar
                                                                                       : NULL;
}

bool file_kind_is_dump(struct bytes start)
{
    const struct kind *kind = find_kind(start);
    struct cursor header = cursor_at(start, offsetof(Elf64_Ehdr, e_type));
    if (bytes_start_with(start, (struct bytes)MAGIC(ELFMAG)))
        return cursor_unsigned(&header, sizeof(Elf64_Half)) == ET_CORE;
    return kind && !kind->remedy;
}

const char *file_kind_name_precious(struct bytes start)
{
    const struct kind *kind = find_kind(start);
    if (!bytes_start_with(start, (struct bytes)MAGIC(ELFMAG)))
        return kind ? kind->name : NULL;
    return file_kind_is_dump(start) ? "a dump" : "a program or its debug file";
}

struct error *file_kind_require_dump(const char *path, struct bytes start)
{
    if (start.size == 0)
        return error_create(ERROR_USAGE, "%s is empty; " CUT_OFF_REMEDY, path);
    if (bytes_start_with(start, (struct bytes)MAGIC(ELFMAG)))
        return check_elf(path, start);
    const struct kind *kind = find_kind(start);
    if (kind && !kind->remedy)
        return NULL;
    if (kind)
        return error_create(ERROR_USAGE, "%s is %s, not a core dump or a minidump; %s", path,
                            kind->name, kind->remedy);
    return error_create(ERROR_USAGE, "%s is not a core dump; " HOW_TO_DUMP, path);
}

bool file_is_executable(const char *path)
{
    AUTO_MAPPED_FILE struct mapped_file file;
    struct core_header header;
    return !error_consume(mapped_file_init(&file, path)) && core_header_read(file.bytes, &header) &&
           (header.elf.e_type == ET_EXEC || header.elf.e_type == ET_DYN);
}
