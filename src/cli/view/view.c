/* gpulap view: the command, and the same viewer beside `gpulap run`. */
#include "cli/view/view.h"

#include "cli/files/capture_list.h"
#include "cli/files/output.h"
#include "cli/view/routes.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LOOKING_PERIOD_NS 50000000

static const struct usage usage = {
    .command = "view",
    .operands = "CAPTURE...",
    .operand_count = 1,
    .takes_more = true,
    .about = "Serves a page on which to explore captures: any range of frames, any frame, any scope, the memory at\n"
             "any moment, and two captures or ranges side by side. It follows a capture that is still growing.\n"
             "Prints the page's address, which only this machine can reach, and runs until it is interrupted.",
    .examples = "  gpulap view game.gpulap\n"
                "  gpulap view main.gpulap branch.gpulap\n"
                "  gpulap view game.gpulap --port 8123    # then elsewhere: ssh -L 8123:127.0.0.1:8123 THIS-MACHINE",
};

struct viewer {
    struct site site;
    struct server *server;

    /* Beside `gpulap run`. */
    char *folder, *file_prefix, *name;
    GPULAP_ARRAY(char *) found_files;
    struct thread looker;
    _Atomic bool has_run_ended;
};

static struct viewer *create_viewer(void) {
    struct viewer *viewer = allocate_zeroed(1, sizeof *viewer);
    const char *folder = getenv("TMPDIR");
    viewer->site.temporary_folder = format_text("%s", folder && *folder ? folder : "/tmp");
    return viewer;
}

static bool follow_capture(struct viewer *viewer, const char *path, const char *name) {
    struct site *site = &viewer->site;
    struct follower *follower = start_follower(path, name);
    if (follower) {
        site->captures[site->capture_count] = follower;
        site->capture_count++;
    }
    return follower != NULL;
}

static void wait_for_interrupt(const sigset_t *interrupts) {
    int signal_number;
    sigwait(interrupts, &signal_number);
}

static sigset_t block_interrupts(void) {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &interrupts, NULL);
    return interrupts;
}

void close_viewer(struct viewer *viewer, bool should_wait) {
    if (should_wait && viewer->site.capture_count) {
        const sigset_t interrupts = block_interrupts();
        say("the page stays at %s until Ctrl+C", server_address(viewer->server));
        wait_for_interrupt(&interrupts);
    }
    stop_looking_for_captures(viewer);
    if (viewer->server)
        stop_server(viewer->server);
    for (size_t i = 0; i < viewer->site.capture_count; i++)
        stop_follower(viewer->site.captures[i]);
    for (size_t i = 0; i < viewer->found_files.count; i++)
        release(viewer->found_files.items[i]);
    RELEASE_ARRAY(&viewer->found_files);
    release(viewer->site.temporary_folder);
    release(viewer->folder);
    release(viewer->file_prefix);
    release(viewer->name);
    release(viewer);
}

int view_command(char **arguments) {
    uint32_t port = 0;
    const struct option options[] = {PORT_OPTION(&port), {0}};
    read_options(&usage, options, arguments);
    struct capture_list list = {0};
    bool is_ready = true;
    for (char **operand = arguments; is_ready && *operand; operand++)
        is_ready = add_captures(&list, *operand);
    if (list.paths.count > MAX_VIEWED_CAPTURES) {
        free_capture_list(&list);
        refuse_usage(&usage, "view takes at most %d captures", MAX_VIEWED_CAPTURES);
    }

    struct viewer *viewer = create_viewer();
    for (size_t i = 0; is_ready && i < list.paths.count; i++)
        is_ready = follow_capture(viewer, list.paths.items[i], list.paths.items[i]);
    free_capture_list(&list);
    is_ready = is_ready && (viewer->server = start_server(port, handle_request, &viewer->site));
    if (is_ready) {
        const sigset_t interrupts = block_interrupts();
        puts(server_address(viewer->server));
        say("open that address in a browser; Ctrl+C ends this");
        wait_for_interrupt(&interrupts);
    }
    close_viewer(viewer, false);
    return is_ready ? EXIT_OK : EXIT_TROUBLE;
}

/* ---- Beside `gpulap run`, where each process and device gets a file ---- */

static bool is_new_capture(const struct viewer *viewer, const char *file) {
    if (strncmp(file, viewer->file_prefix, strlen(viewer->file_prefix)) != 0 || !is_capture_name(file))
        return false;
    for (size_t i = 0; i < viewer->found_files.count; i++)
        if (strcmp(file, viewer->found_files.items[i]) == 0)
            return false;
    return true;
}

static void look_for_captures(struct viewer *viewer) {
    DIR *entries = opendir(viewer->folder);
    if (!entries)
        return;
    for (const struct dirent *entry; viewer->site.capture_count < MAX_VIEWED_CAPTURES && (entry = readdir(entries));) {
        if (!is_new_capture(viewer, entry->d_name))
            continue;
        *APPEND(&viewer->found_files) = format_text("%s", entry->d_name);
        const size_t number = viewer->site.capture_count + 1;
        char *path = format_text("%s%s", viewer->folder, entry->d_name),
             *name = number == 1 ? format_text("%s", viewer->name) : format_text("%s (%zu)", viewer->name, number);
        follow_capture(viewer, path, name);
        release(name);
        release(path);
    }
    closedir(entries);
}

static void keep_looking(void *user) {
    struct viewer *viewer = user;
    for (bool is_last_time = false; !is_last_time;) {
        nanosleep(&(struct timespec){.tv_nsec = LOOKING_PERIOD_NS}, NULL);
        is_last_time = viewer->has_run_ended;
        look_for_captures(viewer);
    }
}

struct viewer *view_run(const char *path, const char *name, uint32_t port) {
    struct viewer *viewer = create_viewer();
    const char *file = file_name_of(path);
    viewer->site.is_of_run = true;
    viewer->folder = format_text("%.*s", (int)(file - path), path);
    viewer->file_prefix = format_text("%.*s.", (int)(extension_of(file) - file), file);
    viewer->name = format_text("%s", name);
    viewer->server = start_server(port, handle_request, &viewer->site);
    if (viewer->server && gpulap_thread_start(&viewer->looker, keep_looking, viewer)) {
        say("watch it at %s", server_address(viewer->server));
        return viewer;
    }
    if (viewer->server)
        say_error("cannot start a thread to look for captures");
    close_viewer(viewer, false);
    return NULL;
}

void stop_looking_for_captures(struct viewer *viewer) {
    viewer->has_run_ended = true;
    gpulap_thread_join(&viewer->looker);
}
