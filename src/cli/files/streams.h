/* Where an output leads: to stdout, a pipe or a device, which are written as they are, or to a file. */
#ifndef GPULAP_CLI_STREAMS_H
#define GPULAP_CLI_STREAMS_H

/* The path to write for what the user gave: "-" for any name of stdout, so that what the shell has opened is not
 * replaced. Null, having said why, if writing would harm `input`, which may be "-", or a file that is being written. */
const char *choose_output(const char *path, const char *input);

#endif
