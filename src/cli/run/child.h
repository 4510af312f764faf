/* Runs a program with no shell, passes signals on to it, and watches its process tree. POSIX only. */
#ifndef GPULAP_CLI_CHILD_H
#define GPULAP_CLI_CHILD_H

#include <gpulap/monitor.h>

struct child_result {
    bool started;
    int exit_code;     /* as a shell would give it */
    int signal_number; /* that ended it, or 0 */
    gpulap_usage peaks;
};

/* The program inherits the environment. With `stdout_is_taken` its stdout goes to stderr. Says why if it cannot start.
 */
struct child_result run_child(char **arguments, bool stdout_is_taken);

#endif
