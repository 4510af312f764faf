/* The HTTP server of `gpulap view`. It listens on loopback, and passes on only the GET requests that have its token, a
 * local Host and no other Origin. */
#ifndef GPULAP_CLI_SERVER_H
#define GPULAP_CLI_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_FAILED = 500
};

/* Its body is `bytes` from malloc, or if they are null the open file `descriptor`. The server takes over either. */
struct reply {
    enum http_status status;
    const char *type;
    char *bytes;
    int descriptor;
    size_t size_bytes;
};

struct http_request;

/* Null if the address has no such parameter. */
const char *request_parameter(const struct http_request *request, const char *name);

/* Takes a struct http_request. False once the client has hung up. */
bool is_client_waiting(void *request);

/* `name` is the path after the token. It is called on many threads at once. */
typedef struct reply request_handler(void *user, const char *name, struct http_request *request);

struct server;

/* Port 0 is any free one. Null, having said why, on failure. Its threads take none of the program's signals. */
struct server *start_server(uint32_t port, request_handler *handle, void *user);
void stop_server(struct server *server);

/* With the token. */
const char *server_address(const struct server *server);

#endif
