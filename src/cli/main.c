/* The gpulap command: picks the subcommand. */
#include "cli/common/program.h"
#include "cli/common/terminal.h"
#include "cli/convert/convert.h"
#include "cli/diff/diff_command.h"
#include "cli/mem/mem.h"
#include "cli/report/report.h"
#include "cli/run/run.h"
#include "cli/view/view.h"

#include <errno.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

int run_command(char **arguments) {
    (void)arguments;
    say_error("run is unsupported on this system");
    return EXIT_RUN_FAILED;
}
#endif

static const struct command {
    const char *name;
    int (*execute)(char **arguments); /* those after the name, ending with null. Returns the exit code. */
    const char *about;
} commands[] = {
    {"report", report_command, "show where a capture's GPU time and memory went"},
    {"view", view_command, "explore captures in a browser, or watch one that is growing"},
    {"diff", diff_command, "compare two captures, and catch a regression"},
    {"convert", convert_command, "write a capture as Perfetto, Chrome JSON, CSV or folded stacks"},
    {"mem", mem_command, "show the GPU and resident memory of running processes"},
    {"run", run_command, "profile a Vulkan program without changing it"},
};

static void print_overview(void) {
    printf("Usage: gpulap COMMAND [OPTIONS] ...\n\nShows where a Vulkan program's GPU time and memory go.\n");
    print_heading("Commands", NULL);
    for (size_t i = 0; i < GPULAP_COUNT_OF(commands); i++)
        printf("  %-9s %s\n", commands[i].name, commands[i].about);
    print_heading("Examples", NULL);
    printf("  gpulap run -o game.gpulap -- ./game\n"
           "  gpulap report game.gpulap --html game.html\n"
           "  gpulap view game.gpulap\n"
           "  gpulap diff main.gpulap branch.gpulap --fail-above 5%%\n");
    print_heading("Exit codes", NULL);
    printf("  0 success, 1 diff found a regression, 2 an error or diff cannot judge. run exits as its program did.\n\n"
           "'gpulap COMMAND --help' lists a command's options; 'gpulap --version' prints the version.\n");
}

static int dispatch(char **arguments) {
    const char *word = arguments[0];
    if (!word) {
        say_error("a command is needed; see 'gpulap --help'");
        return EXIT_TROUBLE;
    }
    if (strcmp(word, "help") == 0 && arguments[1]) {
        word = arguments[1];
        arguments[1] = "--help";
    }
    for (size_t i = 0; i < GPULAP_COUNT_OF(commands); i++)
        if (strcmp(word, commands[i].name) == 0)
            return commands[i].execute(arguments + 1);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_overview();
    } else if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        printf("gpulap " GPULAP_VERSION "\n");
    } else {
        say_error("'%s' is not a command; they are report, view, diff, convert, mem and run", word);
        return EXIT_TROUBLE;
    }
    return EXIT_OK;
}

static int run_program(char **arguments) {
    open_terminal();
    const int code = dispatch(arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return code;
    say_error("cannot write the output: %s", strerror(errno));
    return code == EXIT_OK ? EXIT_TROUBLE : code;
}

#ifdef _WIN32
int wmain(int count, wchar_t **wide) {
    char **arguments = allocate_zeroed((size_t)count + 1, sizeof *arguments);
    for (int i = 1; i < count; i++) {
        const int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        arguments[i] = allocate_zeroed((size_t)size, 1);
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, arguments[i], size, NULL, NULL);
    }
    return run_program(arguments + 1);
}
#else
int main(int count, char **arguments) {
    return run_program(arguments + (count > 0));
}
#endif
