/* Output for people: colour, figures with units, users' text made harmless, and the progress bar. */
#include "cli/common/terminal.h"

#include "base/text.h"

#include <gpulap/memory_event.h>

#include <stdarg.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#endif

#define PROGRESS_DELAY_NS 400000000
#define PROGRESS_PERIOD_NS 100000000

static struct {
    bool stdout_is_terminal, stderr_is_terminal, colour;
    atomic_bool progress_shown; /* a sink logs from its own thread */
    int64_t next_progress_ns;
} terminal;

static bool obeys_escapes(FILE *stream) {
#ifdef _WIN32
    HANDLE console = GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    DWORD mode;
    return GetConsoleMode(console, &mode) && SetConsoleOutputCP(CP_UTF8) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
#else
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
#endif
}

void open_terminal(void) {
    const char *no_color = getenv("NO_COLOR");
    terminal.colour = !no_color || !*no_color;
    terminal.stdout_is_terminal = obeys_escapes(stdout);
    terminal.stderr_is_terminal = obeys_escapes(stderr);
}

bool is_terminal(FILE *stream) {
    return stream == stdout ? terminal.stdout_is_terminal : terminal.stderr_is_terminal;
}

const char *paint(FILE *stream, enum style style) {
    static const char *const escapes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
        [STYLE_GOOD] = "\033[32m", [STYLE_BAD] = "\033[1;31m", [STYLE_WARNING] = "\033[33m",
    };
    return terminal.colour && is_terminal(stream) ? escapes[style] : "";
}

void print(enum style style, const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *newlines = format + strlen(format);
    while (newlines != format && newlines[-1] == '\n')
        newlines--;
    if ((size_t)length < sizeof text)
        text[(size_t)length - strlen(newlines)] = '\0';
    gpulap_text_make_printable(text);
    if (style == STYLE_PLAIN)
        printf("%s%s", text, newlines);
    else
        printf("%s%s%s%s", paint(stdout, style), text, paint(stdout, STYLE_PLAIN), newlines);
}

void print_heading(const char *title, const char *columns) {
    putchar('\n');
    print(STYLE_BOLD, "%s\n", title);
    if (columns)
        print(STYLE_DIM, "%s\n", columns);
}

void show_progress(const char *label, double fraction) {
    static const char bar[] = "##############################";
    const int width = (int)sizeof bar - 1;
    const int64_t now_ns = gpulap_now_ns();
    if (!terminal.next_progress_ns)
        terminal.next_progress_ns = now_ns + PROGRESS_DELAY_NS;
    if (!terminal.stderr_is_terminal || now_ns < terminal.next_progress_ns)
        return;
    terminal.next_progress_ns = now_ns + PROGRESS_PERIOD_NS;
    terminal.progress_shown = true;
    (void)fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", label, width, (int)(fraction * width), bar, fraction * 100);
}

void clear_progress(void) {
    if (atomic_exchange(&terminal.progress_shown, false))
        (void)fputs("\r\033[K", stderr);
}
