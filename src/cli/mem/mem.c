/* gpulap mem: the process monitor. */
#include "cli/mem/mem.h"

#include "analysis/common/unknown.h"
#include "cli/common/options.h"
#include "cli/common/terminal.h"
#include "os/thread.h"

#include <inttypes.h>

static const struct usage command_usage = {
    .command = "mem",
    .operands = "--pid N | --all",
    .about = "Shows the GPU memory, GPU load and resident memory of processes, again and again until they\n"
             "end or you interrupt it. A figure that no driver gives is \"-\", and null in JSON. Linux only.",
    .examples = "  gpulap mem --all\n"
                "  gpulap mem --pid \"$(pidof game)\" --tree --once --json\n"
                "  gpulap mem --all --proc /host/proc",
};

void write_usage(struct json *json, const gpulap_usage *usage) {
    json_number(json, "vram_bytes", known(usage->dedicated_bytes));
    json_number(json, "system_bytes", known(usage->gpu_system_bytes));
    json_number(json, "rss_bytes", known(usage->resident_bytes));
    json_number(json, "busy_percent", usage->busy_percent < 0 ? known(GPULAP_UNKNOWN) : usage->busy_percent);
}

static void write_sample(const gpulap_monitor_sample *sample) {
    struct json json = {.stream = stdout, .compact = true};
    json_object(&json, NULL);
    json_count(&json, "time_ns", (uint64_t)sample->time_ns);
    write_usage(&json, &sample->total);
    json_array(&json, "processes");
    for (size_t i = 0; i < sample->process_count; i++) {
        const gpulap_process_usage *process = &sample->processes[i];
        json_object(&json, NULL);
        json_count(&json, "pid", process->process_id);
        json_text(&json, "name", process->name);
        json_text(&json, "driver", *process->driver ? process->driver : NULL);
        write_usage(&json, &process->usage);
        json_end(&json);
    }
    json_end(&json);
    json_array(&json, "engines");
    for (size_t i = 0; i < sample->engine_count; i++) {
        json_object(&json, NULL);
        json_text(&json, "device", sample->engines[i].device);
        json_text(&json, "name", sample->engines[i].name);
        json_number(&json, "busy_percent", sample->engines[i].busy_percent);
        json_end(&json);
    }
    json_end(&json);
    json_end(&json);
}

static void print_usage(const gpulap_usage *usage) {
    printf("%10s %11s %10s %7s ", size_text(known(usage->dedicated_bytes)).text,
           size_text(known(usage->gpu_system_bytes)).text, size_text(known(usage->resident_bytes)).text,
           usage->busy_percent < 0 ? "-" : percent_text(usage->busy_percent / 100).text);
}

static void print_sample(const gpulap_monitor_sample *sample) {
    print(STYLE_DIM, "      VRAM  GPU system   resident    busy      pid  driver    name\n");
    for (size_t i = 0; i < sample->process_count; i++) {
        const gpulap_process_usage *process = &sample->processes[i];
        print_usage(&process->usage);
        print(STYLE_PLAIN, "%8" PRIu32 "  %-8s  %s\n", process->process_id, *process->driver ? process->driver : "-",
              process->name);
    }
    if (sample->process_count > 1) {
        print_usage(&sample->total);
        printf("%8s\n", "total");
    } else if (!sample->process_count) {
        printf("No process that you may read is using a GPU.\n");
    }
}

static void pause_for(int64_t duration_ns) {
    struct mutex mutex;
    struct condition never;
    gpulap_mutex_init(&mutex);
    gpulap_condition_init(&never);
    gpulap_lock(&mutex);
    gpulap_condition_wait(&never, &mutex, duration_ns);
    gpulap_unlock(&mutex);
    gpulap_condition_destroy(&never);
    gpulap_mutex_destroy(&mutex);
}

/* `interval_ms` is 0 for one sample. */
static int watch(gpulap_monitor *monitor, const gpulap_monitor_desc *desc, uint32_t interval_ms, bool as_json) {
    for (bool is_first = true;; is_first = false) {
        const gpulap_monitor_sample *sample = gpulap_sample_monitor(monitor);
        if (!sample->process_count && desc->target != GPULAP_MONITOR_SYSTEM) {
            if (is_first)
                say_error("there is no process %" PRIu32 " in %s", desc->process_id,
                          desc->proc_root ? desc->proc_root : "/proc");
            return is_first ? EXIT_TROUBLE : EXIT_OK;
        }
        if (as_json) {
            write_sample(sample);
        } else {
            printf("%s", interval_ms && is_terminal(stdout) ? "\033[H\033[J" : is_first ? "" : "\n");
            print_sample(sample);
        }
        if (!interval_ms || fflush(stdout) != 0)
            return EXIT_OK;
        pause_for(interval_ms * INT64_C(1000000));
    }
}

static const char *read_positive(const char *text, void *value) {
    return read_count(text, value) || !*(uint32_t *)value ? "a whole number above 0" : NULL;
}

int mem_command(char **arguments) {
    gpulap_monitor_desc desc = {.host = program_host.callbacks};
    uint32_t interval_ms = 1000;
    bool all = false, tree = false, once = false, as_json = false;
    const struct option options[] = {
        {"pid", "N", read_positive, &desc.process_id, "show this process", 'p'},
        {"tree", NULL, NULL, &tree, "and its descendants", 0},
        {"all", NULL, NULL, &all, "show every process that uses a GPU", 'a'},
        {"proc", "DIR", read_path, &desc.proc_root, "read this instead of /proc, as in a container", 0},
        {"once", NULL, NULL, &once, "show one sample, which has no load yet, and exit", 0},
        {"interval", "MS", read_positive, &interval_ms, "milliseconds between samples (default 1000)", 0},
        JSON_OPTION(&as_json),
        {0},
    };
    read_options(&command_usage, options, arguments);
    if (all == (desc.process_id != 0))
        refuse_usage(&command_usage, "mem needs either --pid N or --all");
    desc.target = all ? GPULAP_MONITOR_SYSTEM : tree ? GPULAP_MONITOR_TREE : GPULAP_MONITOR_PROCESS;

    gpulap_monitor *monitor;
    if (gpulap_create_monitor(&desc, &monitor) != GPULAP_OK)
        return EXIT_TROUBLE;
    const int code = watch(monitor, &desc, once ? 0 : interval_ms, as_json);
    gpulap_destroy_monitor(monitor);
    return code;
}
