/* The captures that a command line names: files, and folders of them. */
#ifndef GPULAP_CLI_CAPTURE_LIST_H
#define GPULAP_CLI_CAPTURE_LIST_H

#include "cli/common/program.h"

/* Zero is empty. */
struct capture_list {
    GPULAP_ARRAY(char *) paths;
    bool has_folder;
};

/* Adds a file, or a folder's .gpulap files in the order of their names. False, having said why, for a folder that has
 * none, and for a second "-". */
bool add_captures(struct capture_list *list, const char *operand);

void free_capture_list(struct capture_list *list);

#endif
