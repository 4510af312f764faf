/* The HTTP server, on libmicrohttpd. That is loaded only now, so the other commands run where it is not installed. */
#include "cli/view/server.h"

#include "cli/common/program.h"

#include <microhttpd.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __APPLE__
#define LIBRARY_NAME "libmicrohttpd.12.dylib"
#else
#define LIBRARY_NAME "libmicrohttpd.so.12"
#endif

#define TOKEN_BYTES 16
#define MAX_CONNECTIONS 64u
#define MAX_REQUEST_BYTES ((size_t)64 << 10)
#define IDLE_SECONDS 30u

#define LIBRARY_FUNCTIONS(X)           \
    X(MHD_start_daemon)                \
    X(MHD_stop_daemon)                 \
    X(MHD_lookup_connection_value)     \
    X(MHD_get_connection_info)         \
    X(MHD_create_response_from_buffer) \
    X(MHD_create_response_from_fd)     \
    X(MHD_add_response_header)         \
    X(MHD_queue_response)              \
    X(MHD_destroy_response)

#define DECLARE_FUNCTION(name) __typeof__ (&(name))(name);
static struct { LIBRARY_FUNCTIONS(DECLARE_FUNCTION) } library;

struct server {
    struct MHD_Daemon *daemon;
    request_handler *handle;
    void *user;
    char prefix[2 * TOKEN_BYTES + 3]; /* of every path: the token between slashes */
    char *address;
};

struct http_request {
    struct MHD_Connection *connection;
};

/* ---- Requests ---- */

const char *request_parameter(const struct http_request *request, const char *name) {
    return library.MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool is_client_waiting(void *request) {
    struct MHD_Connection *connection = ((struct http_request *)request)->connection;
    const int socket = library.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    char byte;
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 0) <= 0 || recv(socket, &byte, 1, MSG_PEEK) > 0;
}

/* Another name may be one that a web site has pointed at this machine. Any port will do, as at the end of a tunnel. */
static bool is_local_host(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < GPULAP_COUNT_OF(names); i++) {
        if (strncmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *rest = host + strlen(names[i]);
        return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]);
    }
    return false;
}

static bool is_own_origin(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 && strcmp(origin + strlen(scheme), host) == 0;
}

/* It takes as long whichever characters are wrong. */
static bool has_token(const struct server *server, const char *path) {
    const size_t length = strlen(server->prefix);
    if (strlen(path) < length)
        return false;
    volatile int differences = 0;
    for (size_t i = 0; i < length; i++)
        differences = differences | (path[i] ^ server->prefix[i]);
    return !differences;
}

static struct reply refuse(enum http_status status, const char *reason) {
    char *bytes = strdup(reason);
    return (struct reply){status, "text/plain; charset=utf-8", bytes, -1, strlen(reason)};
}

static struct reply check_and_handle(const struct server *server, struct MHD_Connection *connection, const char *path,
                                     const char *method) {
    const char *host = library.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
               *origin = library.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    if (!is_local_host(host))
        return refuse(HTTP_FORBIDDEN, "the Host must be 127.0.0.1, localhost or [::1]");
    if (origin && !is_own_origin(origin, host))
        return refuse(HTTP_FORBIDDEN, "the request comes from another Origin");
    if (!has_token(server, path))
        return refuse(HTTP_FORBIDDEN, "the token is wrong: open the whole address that gpulap printed");
    if (strcmp(method, "GET") != 0)
        return refuse(HTTP_NOT_ALLOWED, "only GET is allowed");
    return server->handle(server->user, path + strlen(server->prefix), &(struct http_request){connection});
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                                    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    struct MHD_Response *response =
        reply.bytes ? library.MHD_create_response_from_buffer(reply.size_bytes, reply.bytes, MHD_RESPMEM_MUST_FREE)
                    : library.MHD_create_response_from_fd(reply.size_bytes, reply.descriptor);
    if (!response)
        return MHD_NO;
    library.MHD_add_response_header(response, "Content-Type", reply.type);
    for (size_t i = 0; i < GPULAP_COUNT_OF(headers); i++)
        library.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    const enum MHD_Result result = library.MHD_queue_response(connection, reply.status, response);
    library.MHD_destroy_response(response);
    return result;
}

/* The library calls first with the headers, and a reply to that call closes the connection. No body is ever read. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *body,
                                  size_t *body_bytes, /* NOLINT(readability-non-const-parameter): the library's type */
                                  void **state) {
    (void)version, (void)body;
    if (*body_bytes)
        return MHD_NO;
    if (!*state && strcmp(method, "GET") == 0) {
        *state = server;
        return MHD_YES;
    }
    return send_reply(connection, check_and_handle(server, connection, path, method));
}

/* ---- Starting ---- */

static bool load_library(void) {
#define PLACE_FUNCTION(name) {#name, (void *)&library.name},
    const struct {
        const char *name;
        void *place;
    } functions[] = {LIBRARY_FUNCTIONS(PLACE_FUNCTION)};
    void *handle = dlopen(LIBRARY_NAME, RTLD_NOW);
    for (size_t i = 0; i < GPULAP_COUNT_OF(functions); i++) {
        void *function = handle ? dlsym(handle, functions[i].name) : NULL;
        if (!function) {
            say_error("view needs libmicrohttpd (libmicrohttpd12 in Debian): %s", dlerror());
            return false;
        }
        memcpy(functions[i].place, (const void *)&function, sizeof function);
    }
    return true;
}

static bool make_token(struct server *server) {
    uint8_t bytes[TOKEN_BYTES];
    const int source = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    const bool is_read = source >= 0 && read(source, bytes, sizeof bytes) == (ssize_t)sizeof bytes;
    if (!is_read)
        say_error("cannot read /dev/urandom for a token: %s", strerror(errno));
    if (source >= 0)
        close(source);
    server->prefix[0] = '/';
    for (size_t i = 0; is_read && i < TOKEN_BYTES; i++)
        (void)snprintf(server->prefix + 1 + 2 * i, 4, "%02x/", bytes[i]);
    return is_read;
}

/* Sets the port if it was 0. Negative, having said why, on failure. */
static int listen_on_loopback(uint32_t *port) {
    if (*port > UINT16_MAX) {
        say_error("--port takes a number up to 65535");
        return -1;
    }
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener >= 0 && fcntl(listener, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, MAX_CONNECTIONS) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    say_error("cannot listen on 127.0.0.1:%u: %s", *port, strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

static struct MHD_Daemon *start_daemon(struct server *server, int listener) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    struct MHD_Daemon *daemon =
        library.MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
                                 NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
                                 MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                                 MAX_REQUEST_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!daemon)
        say_error("libmicrohttpd could not start its server");
    return daemon;
}

struct server *start_server(uint32_t port, request_handler *handle, void *user) {
    struct server *server = allocate_zeroed(1, sizeof *server);
    server->handle = handle;
    server->user = user;
    const int listener = load_library() && make_token(server) ? listen_on_loopback(&port) : -1;
    server->daemon = listener >= 0 ? start_daemon(server, listener) : NULL;
    if (!server->daemon) {
        release(server);
        return NULL;
    }
    server->address = format_text("http://127.0.0.1:%u%s", port, server->prefix);
    return server;
}

void stop_server(struct server *server) {
    library.MHD_stop_daemon(server->daemon);
    release(server->address);
    release(server);
}

const char *server_address(const struct server *server) {
    return server->address;
}
