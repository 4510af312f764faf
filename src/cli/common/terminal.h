/* Output for people: colour, users' text made harmless, and the progress bar. */
#ifndef GPULAP_CLI_TERMINAL_H
#define GPULAP_CLI_TERMINAL_H

#include "model/figure.h"

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING
};

/* Learns which streams are terminals. Call it first. */
void open_terminal(void);
bool is_terminal(FILE *stream);

/* The escape sequence of a style, or "" where `stream` takes no colour. */
const char *paint(FILE *stream, enum style style);

/* Prints to stdout in a style. Control characters are replaced, except for the newlines that end `format`. */
GPULAP_PRINTF(2) void print(enum style style, const char *format, ...);

/* A blank line, a title, and the line of column names unless that is null. */
void print_heading(const char *title, const char *columns);

/* Draws a bar on stderr, if that is a terminal and the work has taken a while. */
void show_progress(const char *label, double fraction);
void clear_progress(void);

#endif
