#include "repl/cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>

#include "core/base/workers.h"
#include "core/heap/cache/cache_file.h"

enum {
    OPTION_OPERAND = 1, // getopt gives this for a word that is no option.
    OPTION_JSON = 256,
    OPTION_CSV,
    OPTION_SYSROOT,
    OPTION_DEBUG_DIR,
    OPTION_CACHE,
    OPTION_COLOUR,
    OPTION_BATCH,
    OPTION_VERSION,
    OPTION_MANUAL,
    OPTION_RUN,
    OPTION_AT_EXIT,
    OPTION_PLUGIN,
};

static const struct option long_options[] = {
    {"ex", required_argument, NULL, 'e'},
    {"batch", no_argument, NULL, OPTION_BATCH},
    {"json", no_argument, NULL, OPTION_JSON},
    {"csv", no_argument, NULL, OPTION_CSV},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"debug-dir", required_argument, NULL, OPTION_DEBUG_DIR},
    {"cache", required_argument, NULL, OPTION_CACHE},
    {"color", required_argument, NULL, OPTION_COLOUR},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"manual", required_argument, NULL, OPTION_MANUAL},
    {"at-exit", required_argument, NULL, OPTION_AT_EXIT},
    {"plugin", required_argument, NULL, OPTION_PLUGIN},
    {"run", no_argument, NULL, OPTION_RUN},
    {0},
};

void options_deinit(struct options *options)
{
    vector_deinit(&options->batch);
    vector_deinit(&options->files);
    vector_deinit(&options->runtimes);
    vector_deinit(&options->at_exit);
    vector_deinit(&options->debug_dirs);
}

static struct error *require_folder(const char *option, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_os(errno, "%s %s", option, path);
    return S_ISDIR(status.st_mode)
               ? NULL
               : error_create(ERROR_USAGE, "%s needs a folder, and %s is a file", option, path);
}

static struct error *read_colour(struct options *options, const char *when)
{
    static const char *const names[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"};
    for (options->colour = 0; options->colour < ARRAY_SIZE(names); options->colour++) {
        if (string_equal(when, names[options->colour]))
            return NULL;
    }
    return error_create(ERROR_USAGE, "--color takes auto, always or never, not `%s`", when);
}

static struct error *read_workers(struct session *session, const char *text)
{
    char *end;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || count == 0 || count > MOST_WORKERS)
        return error_create(ERROR_USAGE, "-j takes a number from 1 to %d, not `%s`", MOST_WORKERS,
                            text);
    session->options.workers = (unsigned)count;
    return NULL;
}

static struct error *take_option(struct options *options, struct session *session, int option,
                                 const char *typed)
{
    switch (option) {
    case OPTION_OPERAND:
        return vector_push(&options->files, optarg);
    case 'e':
    case 'x':
        return vector_push(&options->batch, (struct batch_item){optarg, option == 'x'});
    case OPTION_AT_EXIT:
        return vector_push(&options->at_exit, optarg);
    case OPTION_PLUGIN:
        return plugins_load(&options->runtimes, optarg);
    case 'D':
        return session_define(session, optarg);
    case 'j':
        return read_workers(session, optarg);
    case OPTION_COLOUR:
        return read_colour(options, optarg);
    case OPTION_SYSROOT:
        session->options.paths.sysroot = optarg;
        return require_folder("--sysroot", optarg);
    case OPTION_DEBUG_DIR:
        TRY(require_folder("--debug-dir", optarg));
        return vector_push(&options->debug_dirs, optarg);
    case OPTION_CACHE:
        session->options.cache = optarg;
        return cache_folder_prepare(optarg);
    case OPTION_JSON:
    case OPTION_CSV:
        session->output.format = option == OPTION_JSON ? FORMAT_JSON : FORMAT_CSV;
        return NULL;
    case 'p':
        options->process = optarg;
        return NULL;
    case 'i':
        options->stay = true;
        return NULL;
    case OPTION_BATCH:
        options->batch_only = true;
        return NULL;
    case 'h':
    case OPTION_VERSION:
    case OPTION_MANUAL:
        options->document = option == OPTION_MANUAL ? optarg : option == 'h' ? "help" : "version";
        return NULL;
    case ':':
        return error_create(ERROR_USAGE, "%s needs a value; see --help", typed);
    default:
        return error_create(ERROR_USAGE, "there is no option %s; see --help", typed);
    }
}

struct error *options_init(struct options *options, struct session *session, int count,
                           char **arguments)
{
    *options = (struct options){0};
    session->options.workers = workers_available();
    for (;;) {
        const char *typed = arguments[optind];
        int option = getopt_long_only(count, arguments, "-:e:x:D:ij:p:h", long_options, NULL);
        if (option == -1)
            break;
        if (option == OPTION_RUN) {
            options->launched = arguments + optind;
            optind = count;
            break;
        }
        TRY(take_option(options, session, option, typed));
    }
    while (optind < count)
        TRY(vector_push(&options->files, arguments[optind++]));
    if (options->launched && !options->launched[0])
        return error_create(ERROR_USAGE, "--run needs a program; see --help");
    if ((options->files.count > 0) + (options->process != NULL) + (options->launched != NULL) > 1)
        return error_create(ERROR_USAGE, "give one target: a core, -p or --run");
    if (options->at_exit.count > 0 && !options->launched)
        return error_create(ERROR_USAGE, "--at-exit needs --run PROGRAM after it");
    if (options->files.count > 2)
        return error_create(ERROR_USAGE,
                            "give one core and at most its executable, not %s too; quote a command "
                            "that has spaces",
                            options->files.items[2]);
    TRY(plugins_add_built_in(&options->runtimes));
    session->options.runtimes = options->runtimes.items;
    session->options.paths.debug_dirs = options->debug_dirs.items;
    session->options.paths.debug_dir_count = options->debug_dirs.count;
    return NULL;
}
