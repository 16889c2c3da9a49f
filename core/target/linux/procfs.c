#include "core/target/linux/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/clock.h"

#define DIGITS "0123456789"

struct error *procfs_read(struct text *contents, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    char piece[16 * 1024];
    ssize_t size = -1;
    while (file >= 0 && (size = read(file, piece, sizeof(piece))) > 0)
        text_append_bytes(contents, piece, (size_t)size);
    return size < 0 ? error_os(errno, "cannot read %s", path) : text_check(contents);
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

const char *procfs_field(const struct text *contents, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text_string(contents); *line; line = next_line(line)) {
        if (string_starts_with(line, key) && (line[length] == ':' || line[length] == ' '))
            return line + length + strspn(line + length, ": \t");
    }
    return NULL;
}

// The result is 0 if the field is absent.
static uint64_t decimal_field(const struct text *contents, const char *key)
{
    const char *field = procfs_field(contents, key);
    return field ? strtoull(field, NULL, 10) : 0;
}

static struct error *list_numbered(const char *path, thread_ids *ids)
{
    ids->count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return error_os(errno, "cannot read %s", path);
    struct error *error = NULL;
    for (const struct dirent *entry; !error && (entry = readdir(folder));) {
        if (isdigit((unsigned char)entry->d_name[0]))
            error = vector_push(ids, strtoull(entry->d_name, NULL, 10));
    }
    closedir(folder);
    vector_sort_by_key(ids);
    return error;
}

struct error *procfs_list_own_descriptors(descriptor_numbers *numbers)
{
    return list_numbered("/proc/self/fd", numbers);
}

struct error *procfs_list_threads(uint64_t pid, thread_ids *ids)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%" PRIu64 "/task", pid);
    return list_numbered(path, ids);
}

bool procfs_thread_is_dead(uint64_t pid, uint64_t id)
{
    AUTO_TEXT struct text status = {0};
    error_destroy(procfs_read(&status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status", pid, id));
    const char *state = procfs_field(&status, "State");
    return !state || *state == 'Z' || *state == 'X';
}

uint64_t procfs_living_id(uint64_t pid)
{
    AUTO_VECTOR thread_ids ids = {0};
    if (!procfs_thread_is_dead(pid, pid) || error_consume(procfs_list_threads(pid, &ids)))
        return pid;
    vector_each (id, &ids) {
        if (!procfs_thread_is_dead(pid, *id))
            return *id;
    }
    return pid;
}

static char *skip_word(char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

// A line reads "start-end perms offset device inode path".
bool procfs_parse_mapping(char *line, struct mapping *mapping)
{
    char *at;
    *mapping = (struct mapping){.start = strtoull(line, &at, 16), .permissions_known = true};
    if (*at != '-')
        return false;
    mapping->end = strtoull(at + 1, &at, 16);
    const char *permissions = at + 1;
    if (strlen(at) < strlen(" rwxp "))
        return false;
    mapping->permissions = (permissions[0] == 'r' ? MAY_READ : 0U) |
                           (permissions[1] == 'w' ? MAY_WRITE : 0U) |
                           (permissions[2] == 'x' ? MAY_EXECUTE : 0U);
    mapping->is_shared = permissions[3] == 's';
    mapping->file_offset = strtoull(skip_word(at + 1), &at, 16);
    mapping->inode = strtoull(skip_word(at + 1), NULL, 10);
    const char *name = skip_word(skip_word(at + 1));
    mapping->path = name[0] == '/' ? name : NULL;
    // The kernel's own pages cannot be read from outside.
    bool readable = (mapping->permissions & MAY_READ) && !string_starts_with(name, "[vvar") &&
                    !string_starts_with(name, "[vsyscall");
    mapping->held = readable ? mapping->end - mapping->start : 0;
    return true;
}

int procfs_open_shared_memory(uint64_t pid, const struct mapping *mapping)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%" PRIu64 "/fd", procfs_living_id(pid));
    DIR *folder = opendir(path);
    int opened = -1;
    for (const struct dirent *entry; folder && opened < 0 && (entry = readdir(folder));) {
        // The link is read first, since a file on a network could keep `stat` waiting.
        char name[PATH_MAX] = {0};
        struct stat status;
        if (readlinkat(dirfd(folder), entry->d_name, name, sizeof(name) - 1) > 0 &&
            string_equal(name, mapping->path) &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            status.st_ino == mapping->inode)
            opened = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
    }
    if (folder)
        closedir(folder);
    return opened;
}

// The name may be the process's own short name, its first argument, or that argument's base name.
static bool is_called(uint64_t pid, const char *name)
{
    AUTO_TEXT struct text status = {0};
    AUTO_TEXT struct text arguments = {0};
    if (error_consume(procfs_read(&status, "/proc/%" PRIu64 "/status", pid)) ||
        error_consume(procfs_read(&arguments, "/proc/%" PRIu64 "/cmdline", pid)) ||
        arguments.length == 0)
        return false;
    const char *own = procfs_field(&status, "Name");
    bool own_matches = own && string_starts_with(own, name) && own[strlen(name)] == '\n';
    return own_matches || string_equal(arguments.data, name) ||
           string_equal(path_basename(arguments.data), name);
}

// This says whether an argument names the program, as in `launcher App.dll`. An editor or a shell
// may have such an argument too, so it is only a hint.
static bool is_given(const struct text *arguments, const char *name)
{
    const char *end = arguments->data + arguments->length;
    const char *previous = arguments->data;
    for (const char *at = previous + strlen(previous) + 1; at < end; at += strlen(at) + 1) {
        const char *file = path_basename(at);
        if (string_starts_with(file, name) && strchr(".", file[strlen(name)]) &&
            !string_equal(previous, "-p"))
            return true;
        previous = at;
    }
    return false;
}

static struct error *explain_absence(const thread_ids *all, const char *name)
{
    AUTO_TEXT struct text hints = {0};
    vector_each (pid, all) {
        AUTO_TEXT struct text arguments = {0};
        if (*pid != (uint64_t)getpid() &&
            !error_consume(procfs_read(&arguments, "/proc/%" PRIu64 "/cmdline", *pid)) &&
            arguments.length > 0 && is_given(&arguments, name))
            text_format(&hints, "%s%" PRIu64 " (%s)", hints.length ? ", " : "", *pid,
                        path_basename(arguments.data));
    }
    if (hints.length == 0)
        return error_create(ERROR_NOT_FOUND, "no process is called %s; `ps -e` lists them", name);
    return error_create(ERROR_NOT_FOUND,
                        "no process is called %s; give the id of one that was started with it: %s",
                        name, hints.data);
}

struct error *procfs_find_process(const char *name, uint64_t *pid)
{
    if (name[0] && !name[strspn(name, DIGITS)]) {
        AUTO_TEXT struct text status = {0};
        if (error_consume(procfs_read(&status, "/proc/%s/status", name)))
            return error_create(ERROR_NOT_FOUND, "there is no process %s; `ps -e` lists them",
                                name);
        *pid = decimal_field(&status, "Tgid");
        return NULL;
    }
    AUTO_VECTOR thread_ids all = {0};
    AUTO_TEXT struct text matches = {0};
    size_t count = 0;
    TRY(list_numbered("/proc", &all));
    vector_each (candidate, &all) {
        if (*candidate == (uint64_t)getpid() || !is_called(*candidate, name))
            continue;
        text_format(&matches, "%s%" PRIu64, count++ ? ", " : "", *candidate);
        *pid = *candidate;
    }
    if (count > 1)
        return error_create(ERROR_USAGE, "%zu processes are called %s; give one of their ids: %s",
                            count, name, text_string(&matches));
    return count ? NULL : explain_absence(&all, name);
}

static struct error *explain_yama(uint64_t pid, bool capable)
{
    enum {
        DESCENDANTS_ONLY = 1,
        NOBODY = 3
    };
    AUTO_TEXT struct text setting = {0};
    error_destroy(procfs_read(&setting, "/proc/sys/kernel/yama/ptrace_scope"));
    unsigned long scope = strtoul(text_string(&setting), NULL, 10);
    if (scope == 0 || (capable && scope != NOBODY))
        return NULL;
    const char *remedy = scope == NOBODY             ? "only a reboot lowers it, so use a core dump"
                         : scope == DESCENDANTS_ONLY ? "use sudo, or start the program with --run"
                                                     : "use sudo";
    return error_create(ERROR_REFUSED,
                        "Yama forbids attaching to process %" PRIu64
                        " (kernel.yama.ptrace_scope is %lu); %s",
                        pid, scope, remedy);
}

struct error *procfs_check_untraced(uint64_t pid, uint64_t thread)
{
    AUTO_TEXT struct text status = {0};
    AUTO_TEXT struct text name = {0};
    error_destroy(procfs_read(&status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status", pid, thread));
    uint64_t tracer = decimal_field(&status, "TracerPid");
    if (!tracer)
        return NULL;
    error_destroy(procfs_read(&name, "/proc/%" PRIu64 "/comm", tracer));
    if (string_equal(text_string(&name), FOLLOWER_THREAD_NAME "\n"))
        return error_create(ERROR_REFUSED,
                            "process %" PRIu64 " cannot be paused while `profile alloc --live` "
                            "traces it; `profile stop` ends that",
                            pid);
    return error_create(ERROR_REFUSED,
                        "process %" PRIu64 " is already traced by %.*s (pid %" PRIu64
                        "); detach that first",
                        pid, (int)strcspn(text_string(&name), "\n"), text_string(&name), tracer);
}

struct error *procfs_explain_refusal(uint64_t pid, int os_error)
{
    AUTO_TEXT struct text theirs = {0};
    AUTO_TEXT struct text ours = {0};
    if (error_consume(procfs_read(&theirs, "/proc/%" PRIu64 "/status", pid)) ||
        !procfs_field(&theirs, "VmSize"))
        return error_create(ERROR_NOT_FOUND, "process %" PRIu64 " has ended, or is a kernel thread",
                            pid);
    TRY(procfs_read(&ours, "/proc/self/status"));
    const char *capabilities = procfs_field(&ours, "CapEff");
    bool capable = capabilities && (strtoull(capabilities, NULL, 16) >> CAP_SYS_PTRACE & 1);
    TRY(procfs_check_untraced(pid, pid));
    if (!capable && decimal_field(&theirs, "Uid") != geteuid())
        return error_create(ERROR_REFUSED,
                            "process %" PRIu64 " belongs to user %" PRIu64
                            ", and coredig lacks CAP_SYS_PTRACE; use sudo, "
                            "or in a container add --cap-add SYS_PTRACE",
                            pid, decimal_field(&theirs, "Uid"));
    TRY(explain_yama(pid, capable));
    if (!capable)
        return error_create(
            ERROR_REFUSED,
            "process %" PRIu64
            " is not dumpable or has more capabilities, and coredig lacks CAP_SYS_PTRACE; "
            "use sudo, or in a container add --cap-add SYS_PTRACE",
            pid);
    return error_os(
        os_error, "a seccomp filter or a security module may forbid attaching to process %" PRIu64,
        pid);
}

bool procfs_forbids_perf_events(void)
{
    enum {
        FORBIDDING_LEVEL = 3
    };
    AUTO_TEXT struct text level = {0};
    error_destroy(procfs_read(&level, "/proc/sys/kernel/perf_event_paranoid"));
    return strtol(text_string(&level), NULL, 10) >= FORBIDDING_LEVEL;
}

struct error *procfs_read_usage(uint64_t pid, struct process_usage *usage)
{
    AUTO_TEXT struct text status = {0};
    TRY(procfs_read(&status, "/proc/%" PRIu64 "/status", pid));
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &used) != 0 ||
        !procfs_field(&status, "VmRSS"))
        return procfs_explain_refusal(pid, ESRCH);
    *usage = (struct process_usage){
        .resident = decimal_field(&status, "VmRSS") * KIB,
        .unbacked = (decimal_field(&status, "RssAnon") + decimal_field(&status, "RssShmem") +
                     decimal_field(&status, "VmSwap")) *
                    KIB,
        .shared = decimal_field(&status, "RssShmem") * KIB,
        .cpu_ns = timespec_to_ns(used),
        .threads = decimal_field(&status, "Threads"),
    };
    return NULL;
}

bool procfs_signal_dumps_core(uint64_t pid, uint64_t thread, int signal)
{
    static const int dumping[] = {SIGSEGV, SIGBUS, SIGILL,  SIGFPE,  SIGABRT,
                                  SIGTRAP, SIGSYS, SIGQUIT, SIGXCPU, SIGXFSZ};
    bool may_dump = false;
    array_each (each, dumping)
        may_dump |= *each == signal;
    AUTO_TEXT struct text status = {0};
    if (!may_dump || error_consume(procfs_read(&status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status",
                                               pid, thread)))
        return false;
    const char *caught = procfs_field(&status, "SigCgt");
    const char *ignored = procfs_field(&status, "SigIgn");
    return caught && ignored &&
           !((strtoull(caught, NULL, 16) | strtoull(ignored, NULL, 16)) >> (signal - 1) & 1);
}

struct error *procfs_each_mapping_detail(uint64_t pid, detail_visitor *visit, void *context)
{
    AUTO_TEXT struct text details = {0};
    TRY(procfs_read(&details, "/proc/%" PRIu64 "/smaps", procfs_living_id(pid)));
    struct mapping current = {0};
    char *rest = details.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping next;
        if (procfs_parse_mapping(line, &next))
            current = next;
        else
            TRY(visit(context, &current, line));
    }
    return NULL;
}

uint64_t procfs_innermost_id(const struct text *status, uint64_t id)
{
    for (const char *ids = procfs_field(status, "NSpid"); ids && *ids && *ids != '\n';) {
        char *rest;
        id = strtoull(ids, &rest, 10);
        ids = rest > ids ? rest : NULL;
    }
    return id;
}

// The fields count from 1, and the second is a name in parentheses that may have anything in it.
static uint64_t read_ticks(uint64_t pid, unsigned field)
{
    AUTO_TEXT struct text line = {0};
    error_destroy(procfs_read(&line, "/proc/%" PRIu64 "/stat", pid));
    const char *place = strrchr(text_string(&line), ')');
    for (unsigned i = 2; place && i < field; i++)
        place = strchr(place + 1, ' ');
    return place ? strtoull(place, NULL, 10) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

uint64_t procfs_read_system_time(uint64_t pid)
{
    enum {
        STIME = 15
    };
    return read_ticks(pid, STIME);
}

uint64_t procfs_read_start_time(uint64_t pid)
{
    enum {
        STARTTIME = 22
    };
    return read_ticks(pid, STARTTIME);
}
