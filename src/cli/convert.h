/* Converting one capture, which `convert` and `run` both do. */
#ifndef GPULAP_CLI_CONVERT_H
#define GPULAP_CLI_CONVERT_H

#include <gpulap/base.h>

/* Has said why, unless it returns GPULAP_OK. With GPULAP_ERROR_TRUNCATED, `path` has all that the capture had. */
gpulap_result convert_capture(const char *capture, const char *path);

#endif
