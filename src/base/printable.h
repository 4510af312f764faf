/* Makes users' text safe for a terminal. */
#ifndef GPULAP_BASE_PRINTABLE_H
#define GPULAP_BASE_PRINTABLE_H

/* Replaces what a terminal would obey, C0 and C1 controls and direction overrides, with '?'. */
void gpulap_text_make_printable(char *text);

#endif
