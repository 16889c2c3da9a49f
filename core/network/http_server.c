#include "core/network/http_server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "core/network/shared_library.h"

enum {
    MOST_CONNECTIONS = 64,
    IDLE_SECONDS = 10,
};

struct http_server {
    typeof(MHD_start_daemon) *start;
    typeof(MHD_stop_daemon) *stop;
    typeof(MHD_create_response_from_buffer) *create_response;
    typeof(MHD_add_response_header) *add_header;
    typeof(MHD_queue_response) *queue_response;
    typeof(MHD_destroy_response) *destroy_response;
    struct MHD_Daemon *daemon;
    struct http_site site;
    char url[NI_MAXHOST + NI_MAXSERV];
};

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    const struct http_server *server = context;
    AUTO_TEXT struct text page = {0};
    (void)version;
    (void)upload;
    (void)upload_size;
    (void)state;
    enum http_status status = string_equal(method, "GET") || string_equal(method, "HEAD")
                                  ? server->site.answer(server->site.context, path, &page)
                                  : HTTP_METHOD_NOT_ALLOWED;
    struct MHD_Response *response =
        page.exhausted ? NULL
                       : server->create_response(page.length, page.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    server->add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, server->site.content_type);
    enum MHD_Result result = server->queue_response(connection, status, response);
    server->destroy_response(response);
    return result;
}

static void free_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

// The place is not quoted, since a URL with a password may have been given by mistake.
static struct error *resolve(const char *place, struct addrinfo **addresses)
{
    const char *colon = strrchr(place, ':');
    const char *port = colon ? colon + 1 : place;
    AUTO_FREE char *copy =
        ALLOCATED(colon ? strndup(place, (size_t)(colon - place)) : strdup("127.0.0.1"));
    char *host = copy;
    if (*host == '[' && string_ends_with(host, "]")) {
        host[strlen(host) - 1] = '\0';
        host++;
    }
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX ||
        !*host)
        return error_create(ERROR_USAGE, "the place to listen at must be a port such as 9464, or "
                                         "an address with one, such as 0.0.0.0:9464 or [::1]:9464");
    int failure =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, addresses);
    return failure ? error_create(ERROR_USAGE, "the address to listen at is unknown: %s",
                                  gai_strerror(failure))
                   : NULL;
}

static void write_url(struct http_server *server, const struct sockaddr *address, socklen_t size)
{
    char host[INET6_ADDRSTRLEN] = "";
    char port[NI_MAXSERV] = "";
    bool is_v6 = address->sa_family == AF_INET6;
    getnameinfo(address, size, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(server->url, sizeof(server->url), "http://%s%s%s:%s", is_v6 ? "[" : "", host,
             is_v6 ? "]" : "", port);
}

// The library would make the socket too, but would not say why it cannot.
static struct error *listen_at(struct http_server *server, const char *place, int *listener)
{
    CLEANUP(free_addresses) struct addrinfo *wanted = NULL;
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof(bound);
    TRY(resolve(place, &wanted));
    write_url(server, wanted->ai_addr, wanted->ai_addrlen);
    *listener = socket(wanted->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*listener < 0 ||
        setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) != 0 ||
        bind(*listener, wanted->ai_addr, wanted->ai_addrlen) != 0 ||
        listen(*listener, MOST_CONNECTIONS) != 0 ||
        getsockname(*listener, (struct sockaddr *)&bound, &size) != 0)
        return error_create(ERROR_OS, "cannot listen at %s: %s; choose another address or port",
                            server->url, strerror(errno));
    write_url(server, (struct sockaddr *)&bound, size);
    return NULL;
}

struct error *http_server_create(const char *place, struct http_site site,
                                 struct http_server **result)
{
    static const char *const files[] = {"libmicrohttpd.so.12", NULL};
    AUTO_FREE struct http_server *server = ALLOCATED(calloc(1, sizeof(*server)));
    AUTO_CLOSE int listener = -1;
    const struct imported_function functions[] = {
        {"MHD_start_daemon", &server->start},
        {"MHD_stop_daemon", &server->stop},
        {"MHD_create_response_from_buffer", &server->create_response},
        {"MHD_add_response_header", &server->add_header},
        {"MHD_queue_response", &server->queue_response},
        {"MHD_destroy_response", &server->destroy_response},
    };
    server->site = site;
    TRY(shared_library_import(files, functions, ARRAY_SIZE(functions)));
    TRY(listen_at(server, place, &listener));

    // The library's thread inherits this mask, and signals are for the one that runs commands.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    server->daemon = server->start(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!server->daemon)
        return error_create(ERROR_OS, "libmicrohttpd cannot start its server");
    listener = -1;
    *result = TAKE(server);
    return NULL;
}

void http_server_destroy(struct http_server *server)
{
    if (server)
        server->stop(server->daemon);
    free(server);
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}
