#include "core/files/rooted_path.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/unit/unit.h"

// The result is 0 if the path cannot be opened. Both ways must lead to the same file.
static ino_t inode_at(const char *root, const char *path)
{
    struct stat opened = {0};
    struct stat resolved = {0};
    AUTO_CLOSE int descriptor = -1;
    AUTO_TEXT struct text text = {0};
    if (!error_consume(rooted_path_open(root, path, &descriptor)))
        assert_int_equal(fstat(descriptor, &opened), 0);
    rooted_path_resolve(&text, root, path);
    bool is_file = stat(text_string(&text), &resolved) == 0 && S_ISREG(resolved.st_mode);
    assert_int_equal(opened.st_ino, is_file ? resolved.st_ino : 0);
    return opened.st_ino;
}

TEST(no_link_leads_out_of_the_root)
{
    static const struct {
        const char *name;
        const char *target;
        bool leads_to_file;
    } links[] = {{"absolute", "/file", true},
                 {"upward", "../../../file", true},
                 {"outside", "/etc/passwd", false},
                 {"loop", "loop", false},
                 {"folder", "/", false}};
    char root[] = "/tmp/coredig-root-XXXXXX";
    assert_non_null(mkdtemp(root));
    AUTO_CLOSE int folder = open(root, O_DIRECTORY | O_CLOEXEC);
    assert_int_equal(mknodat(folder, "file", S_IFREG | S_IRUSR, 0), 0);
    ino_t file = inode_at(root, "/file");
    assert_int_not_equal(file, 0);
    assert_int_equal(inode_at(root, "/../file"), file);
    array_each (link, links) {
        assert_int_equal(symlinkat(link->target, folder, link->name), 0);
        assert_int_equal(inode_at(root, link->name), link->leads_to_file ? file : 0);
        unlinkat(folder, link->name, 0);
    }
    unlinkat(folder, "file", 0);
    rmdir(root);
}

int run_rooted_path_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_link_leads_out_of_the_root),
    };
    return cmocka_run_group_tests_name("rooted path", tests, NULL, NULL);
}
