// The edges of the address space, on a core made here: dumpers rarely write these.

#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>

#include "core/api/machine_code.h"
#include "core/lifecycle/dump_formats.h"
#include "core/modules/module.h"
#include "tests/unit/unit.h"

enum {
    FIRST = 0x1000,
    SECOND = 0x1008,
    LEFT_OUT = 0x1010,
    CUT = 0x2000
};

struct small_core {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    char contents[20];
};

static int open_small_core(void **state)
{
    size_t contents = offsetof(struct small_core, contents);
    struct small_core core = {
        .header =
            {
                .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                .e_type = ET_CORE,
                .e_machine = EM_X86_64,
                .e_phoff = offsetof(struct small_core, segments),
                .e_phentsize = sizeof(Elf64_Phdr),
                .e_phnum = 3,
            },
        .segments =
            {
                {.p_type = PT_LOAD,
                 .p_vaddr = SECOND,
                 .p_offset = contents,
                 .p_filesz = 8,
                 .p_memsz = 16},
                {.p_type = PT_LOAD,
                 .p_vaddr = FIRST,
                 .p_offset = contents + 8,
                 .p_filesz = 8,
                 .p_memsz = 8},
                {.p_type = PT_LOAD,
                 .p_vaddr = CUT,
                 .p_offset = contents + 16,
                 .p_filesz = 64,
                 .p_memsz = 64},
            },
    };
    memcpy(core.contents, "ijklmnopabcdefghwxyz", sizeof(core.contents));
    AUTO_CLOSE int file = memfd_create("core", 0);
    size_t size = contents + sizeof(core.contents);
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    return write(file, &core, size) != (ssize_t)size ||
           error_consume(dump_open(path, NULL, &(struct progress){0}, (struct target **)state));
}

static int close_small_core(void **state)
{
    target_destroy(*state);
    return 0;
}

static void assert_faults_at(struct target *target, uint64_t address, uint64_t first_missing,
                             const char *words)
{
    uint64_t word;
    AUTO_ERROR struct error *error = target_read_word(target, address, &word);
    assert_true(error && error->code == ERROR_FAULT && error->address == first_missing &&
                strstr(error->message, words));
}

TEST(a_span_crosses_segments_that_are_out_of_order)
{
    AUTO_WINDOW struct window window = {0};
    assert_succeeds(target_span(*state, FIRST + 4, 8, &window));
    assert_memory_equal(window.bytes.data, "efghijkl", 8);
}

TEST(missing_memory_is_never_zeros)
{
    assert_faults_at(*state, LEFT_OUT - 4, LEFT_OUT, "leaves it out");
    assert_faults_at(*state, CUT, CUT + 4, "cut off");
    assert_faults_at(*state, UINT64_MAX - 3, UINT64_MAX - 3, "not in the dump");
    assert_int_equal(((struct target *)*state)->bytes_cut_off, 60);
}

static struct error *count_bytes(void *context, const struct window *window)
{
    *(size_t *)context += window->bytes.size;
    return NULL;
}

// Such a segment costs a file nothing, so it may be of any size.
TEST(a_segment_of_zeros_is_not_searched)
{
    struct target *target = *state;
    struct modules modules = {.target = target};
    struct module module = {.start = FIRST, .end = SECOND, .owner = &modules};
    struct mapping *data = &target->mappings.items[0];
    struct mapping before = *data;
    size_t searched = 0;
    data->permissions = MAY_READ | MAY_WRITE;
    assert_succeeds(module_each_data_window(&module, count_bytes, &searched));
    assert_int_equal(searched, SECOND - FIRST);
    data->is_zeros = true;
    assert_succeeds(module_each_data_window(&module, count_bytes, &searched));
    assert_int_equal(searched, SECOND - FIRST);
    *data = before;
}

int run_core_file_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_span_crosses_segments_that_are_out_of_order),
        cmocka_unit_test(missing_memory_is_never_zeros),
        cmocka_unit_test(a_segment_of_zeros_is_not_searched),
    };
    return cmocka_run_group_tests_name("core files", tests, open_small_core, close_small_core);
}
