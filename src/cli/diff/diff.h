/* gpulap diff: compares two captures. */
#ifndef GPULAP_CLI_DIFF_H
#define GPULAP_CLI_DIFF_H

int diff_command(char **arguments);

#endif
