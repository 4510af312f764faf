/* gpulap run: a program under the layer, and then its report. */
#ifndef GPULAP_CLI_RUN_H
#define GPULAP_CLI_RUN_H

int run_command(char **arguments);

#endif
