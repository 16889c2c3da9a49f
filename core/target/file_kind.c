#include "core/target/file_kind.h"

#include <byteswap.h>
#include <elf.h>

#include "core/arch/arch.h"

#define HOW_TO_DUMP "give an ELF core written by `snapshot`, the kernel, gcore or createdump"
#define MAGIC(TEXT)                                                                                \
    {                                                                                              \
        (const uint8_t *)(TEXT), sizeof(TEXT) - 1                                                  \
    }

struct kind {
    struct bytes magic;
    const char *name;
    const char *remedy;
};

static const struct kind kinds[] = {
    {MAGIC("MDMP"), "a Windows minidump", "open it with WinDbg or dotnet-dump on Windows"},
    {MAGIC("PAGEDU"), "a dump of the Windows kernel", "open it with WinDbg"},
    {MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O file, from macOS", "open it with lldb"},
    {MAGIC("\xce\xfa\xed\xfe"), "a Mach-O file, from macOS", "open it with lldb"},
    {MAGIC("JAVA PROFILE"), "an hprof heap dump", "open it with VisualVM or Eclipse MAT"},
    {MAGIC("\x14\0\0\0!FastSerialization"), "a gcdump", "open it with dotnet-gcdump or PerfView"},
    {MAGIC("Nettrace"), "a .NET trace", "open it with dotnet-trace or PerfView"},
    {MAGIC("FLR\0"), "a JFR recording", "open it with jfr or JDK Mission Control"},
    {MAGIC("MZ"), "a Windows program or a .NET assembly", HOW_TO_DUMP},
    {MAGIC("#!"), "a script", HOW_TO_DUMP},
    {MAGIC("PK\3\4"), "a zip archive", "unpack the core from it"},
    {MAGIC("BZh"), "compressed with bzip2", "pipe it in: bzcat FILE | coredig -"},
};

static bool begins(struct bytes start, struct bytes magic)
{
    return bytes_equal(bytes_slice(start, 0, magic.size), magic);
}

bool file_kind_is_apport(struct bytes start)
{
    return begins(start, (struct bytes)MAGIC("ProblemType: "));
}

bool file_kind_is_packed(struct bytes start)
{
    // zstd, with the skippable frame that pzstd puts first; lz4, new and old; xz; gzip.
    static const struct bytes compressed[] = {
        MAGIC("\x28\xb5\x2f\xfd"), MAGIC("\x50\x2a\x4d\x18"), MAGIC("\x04\x22\x4d\x18"),
        MAGIC("\x02\x21\x4c\x18"), MAGIC("\3757zXZ\0"),       MAGIC("\x1f\x8b"),
    };
    array_each (magic, compressed) {
        if (begins(start, *magic))
            return true;
    }
    return file_kind_is_apport(start);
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
    return error_create(ERROR_UNSUPPORTED,
                        "%s is a %s-bit core of %s; coredig reads 64-bit cores of x86-64, so open "
                        "it with gdb",
                        path, is_wide ? "64" : "32", machine_name(machine));
}

struct error *file_kind_require_core(const char *path, struct bytes start)
{
    enum {
        TAR_MAGIC_OFFSET = 257
    };
    if (start.size == 0)
        return error_create(ERROR_USAGE, "%s is empty; " CUT_OFF_REMEDY, path);
    if (begins(start, (struct bytes)MAGIC(ELFMAG)))
        return check_elf(path, start);
    array_each (kind, kinds) {
        if (begins(start, kind->magic))
            return error_create(ERROR_USAGE, "%s is %s, not a core dump of Linux; %s", path,
                                kind->name, kind->remedy);
    }
    if (begins(bytes_slice(start, TAR_MAGIC_OFFSET, SIZE_MAX), (struct bytes)MAGIC("ustar")))
        return error_create(ERROR_USAGE, "%s is a tar archive; unpack the core from it", path);
    return error_create(ERROR_USAGE, "%s is not a core dump; " HOW_TO_DUMP, path);
}
