#include "runtimes/hotspot/attach/user.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "runtimes/common/process_socket.h"

static bool read_effective_id(uint64_t pid, const char *name, unsigned *id)
{
    AUTO_TEXT struct text ids = {0};
    bool is_read = process_read_status(pid, name, &ids);
    *id = (unsigned)strtoul(process_field_at(text_string(&ids), 1), NULL, 10);
    return is_read;
}

struct error *jvm_user_init(struct jvm_user *user, uint64_t pid)
{
    *user = (struct jvm_user){.pid = pid, .temporary = -1};
    if (!read_effective_id(pid, "Uid", &user->uid) || !read_effective_id(pid, "Gid", &user->gid))
        return error_create(ERROR_REFUSED, "process %" PRIu64 " has ended", pid);
    user->temporary = process_open_path(pid, "/tmp", O_DIRECTORY);
    return user->temporary >= 0
               ? NULL
               : error_os(errno, "cannot open the JVM's /tmp, which has its attach socket");
}

void jvm_user_deinit(struct jvm_user *user)
{
    close_indirect(&user->temporary);
}

// The C library's functions would change all threads. The real and saved ids stay, so the user gets
// no hold on coredig.
struct error *guise_assume(struct guise *guise, const struct jvm_user *user)
{
    *guise = (struct guise){.uid = geteuid(), .gid = getegid(), .dumpable = prctl(PR_GET_DUMPABLE)};
    if (guise->uid == user->uid && guise->gid == user->gid)
        return NULL;
    guise->is_on = true;
    if (syscall(SYS_setresgid, -1, user->gid, -1) != 0 ||
        syscall(SYS_setresuid, -1, user->uid, -1) != 0)
        return error_os(errno,
                        "the JVM heeds only user %u in group %u; run coredig as that user, or as "
                        "root: cannot act as that user",
                        user->uid, user->gid);
    return NULL;
}

// Going back to ids that the thread has kept cannot fail.
void guise_drop(struct guise *guise)
{
    if (!guise->is_on)
        return;
    int saved = errno;
    syscall(SYS_setresuid, -1, guise->uid, -1);
    syscall(SYS_setresgid, -1, guise->gid, -1);
    prctl(PR_SET_DUMPABLE, guise->dumpable);
    guise->is_on = false;
    errno = saved;
}

struct error *exchange_init(struct exchange *exchange, const struct jvm_user *user)
{
    AUTO_GUISE struct guise guise = {0};
    uint64_t random = 0;
    *exchange = (struct exchange){.folder = -1};
    if (getrandom(&random, sizeof(random), 0) < 0)
        return error_os(errno, "cannot name a folder for the JVM");
    snprintf(exchange->name, sizeof(exchange->name), ".coredig-%016" PRIx64, random);
    TRY(guise_assume(&guise, user));
    if (mkdirat(user->temporary, exchange->name, S_IRWXU) == 0) {
        exchange->user = user;
        exchange->folder = openat(user->temporary, exchange->name,
                                  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return exchange->folder >= 0 ? NULL : error_os(errno, "cannot make a folder in the JVM's /tmp");
}

void exchange_deinit(struct exchange *exchange)
{
    AUTO_GUISE struct guise guise = {0};
    if (!exchange->user)
        return;
    DIR *listing = exchange->folder >= 0 ? fdopendir(exchange->folder) : NULL;
    if (!error_consume(guise_assume(&guise, exchange->user))) {
        for (const struct dirent *entry; listing && (entry = readdir(listing));)
            unlinkat(exchange->folder, entry->d_name, 0);
        unlinkat(exchange->user->temporary, exchange->name, AT_REMOVEDIR);
    }
    if (listing)
        closedir(listing);
    else
        close_indirect(&exchange->folder);
}

void exchange_append_path(const struct exchange *exchange, const char *name, struct text *path)
{
    text_format(path, "/tmp/%s/%s", exchange->name, name);
}

// The file is opened with the user's rights, so a link in its place shows that user nothing new.
static struct error *open_file(const struct exchange *exchange, const char *name, int flags,
                               int *file)
{
    AUTO_GUISE struct guise guise = {0};
    TRY(guise_assume(&guise, exchange->user));
    *file = openat(exchange->folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                   S_IRUSR | S_IWUSR);
    return *file >= 0 ? NULL : error_os(errno, "cannot open %s in the JVM's /tmp", name);
}

static struct error *copy(int source, int destination, const char *name)
{
    struct stat status;
    if (fstat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return error_create(ERROR_REFUSED, "%s is not a regular file", name);
    for (off_t done = 0; done < status.st_size;) {
        ssize_t copied = sendfile(destination, source, &done, (size_t)(status.st_size - done));
        if (copied <= 0 && !(copied < 0 && errno == EINTR))
            return error_os(copied < 0 ? errno : EIO, "cannot copy %s", name);
    }
    return NULL;
}

struct error *exchange_put(const struct exchange *exchange, const char *name, int source)
{
    AUTO_CLOSE int file = -1;
    TRY(open_file(exchange, name, O_WRONLY | O_CREAT | O_EXCL, &file));
    return copy(source, file, name);
}

struct error *exchange_get(const struct exchange *exchange, const char *name, int destination)
{
    AUTO_CLOSE int file = -1;
    TRY(open_file(exchange, name, O_RDONLY, &file));
    return copy(file, destination, name);
}
