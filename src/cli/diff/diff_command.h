/* gpulap diff: its command line, and which captures and frames go on each side. */
#ifndef GPULAP_CLI_DIFF_COMMAND_H
#define GPULAP_CLI_DIFF_COMMAND_H

int diff_command(char **arguments);

#endif
