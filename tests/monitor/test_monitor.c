/* The process monitor, on a made-up /proc in the working folder and on the real one. */
#include "fake_nvml.h"

#include "monitor/fdinfo.h"

#include <gpulap/monitor.h>
#include <gpulap/sink.h>

#include <dlfcn.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define KIB 1024
#define MIB (1024 * 1024)
#define UNKNOWN GPULAP_UNKNOWN

static char root[32], message[256];
static int messages;
static gpulap_monitor *monitor;

static void keep_message(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    messages++;
    (void)snprintf(message, sizeof message, "%s", diagnostic->message);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int set_up(void **state) {
    (void)state;
    messages = 0;
    (void)snprintf(root, sizeof root, "proc-XXXXXX");
    return !mkdtemp(root);
}

static int tear_down(void **state) {
    (void)state;
    gpulap_destroy_monitor(monitor);
    monitor = NULL;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Makes the folders on the way. */
static const char *path_of(const char *format, int id, int number) {
    static char path[128];
    const int length = snprintf(path, sizeof path, "%s/", root);
    (void)snprintf(path + length, sizeof path - (size_t)length, format, id, number);
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return path;
}

__attribute__((format(printf, 2, 3))) static void write_file(const char *path, const char *format, ...) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(file, format, arguments);
    va_end(arguments);
    (void)fclose(file);
}

static void make_process(int id, int parent, int start_ticks) {
    write_file(path_of("%d/stat", id, 0), "%d (a) \033b) S %d 0 0 0 0 0 0 0 0 0 0 0 0 0 20 0 1 0 %d 0\n", id, parent,
               start_ticks);
    write_file(path_of("%d/statm", id, 0), "900 3 1 1 0 1 0\n");
}

static void make_client(int id, int descriptor, const char *driver, int client, const char *keys) {
    write_file(path_of("%d/fdinfo/%d", id, descriptor), "drm-driver:\t%s\ndrm-client-id:\t%d\n%s", driver, client,
               keys);
    (void)remove(path_of("%d/fd/%d", id, descriptor));
    assert_int_equal(symlink("/dev/dri/renderD128", path_of("%d/fd/%d", id, descriptor)), 0);
}

static const gpulap_monitor_sample *start_monitor(gpulap_monitor_desc desc) {
    desc.proc_root = root;
    desc.process_id = 10;
    desc.nvml_library = desc.nvml_library ? desc.nvml_library : "";
    desc.host.log = keep_message;
    gpulap_destroy_monitor(monitor);
    assert_int_equal(gpulap_create_monitor(&desc, &monitor), GPULAP_OK);
    return gpulap_sample_monitor(monitor);
}

static void assert_processes(const gpulap_monitor_sample *sample, const char *expected) {
    char ids[128] = "";
    for (size_t i = 0; i < sample->process_count; i++)
        (void)snprintf(ids + strlen(ids), sizeof ids - strlen(ids), "%s%u", i ? " " : "",
                       sample->processes[i].process_id);
    assert_string_equal(ids, expected);
}

static void each_driver_s_keys_are_read(void **state) {
    static const struct {
        const char *file;
        int dedicated, system;
        size_t engines;
    } cases[] = {
        {"amdgpu", 12 * KIB, 2 * MIB, 1},   {"amdgpu-old", 100 * KIB, 24 * KIB, 0},
        {"i915", 4 * MIB, 64 * MIB, 2},     {"xe", 5 * MIB + 4096, 192 * KIB, 1},
        {"msm", UNKNOWN, 6 * MIB, 1},       {"panfrost", UNKNOWN, 290 * MIB, 2},
        {"panthor", UNKNOWN, 160 * KIB, 0}, {"v3d", UNKNOWN, UNKNOWN, 2},
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char path[4096], text[1024] = "";
        (void)snprintf(path, sizeof path, "%s/%s", FDINFO_FOLDER, cases[i].file);
        FILE *file = fopen(path, "r");
        assert_true(file && fread(text, 1, sizeof text - 1, file) && fclose(file) == 0);
        struct fdinfo info;
        assert_true(gpulap_fdinfo_parse(text, &info) && info.is_known_driver);
        assert_string_equal(info.client, "26");
        assert_int_equal(info.dedicated_bytes, cases[i].dedicated);
        assert_int_equal(info.system_bytes, cases[i].system);
        assert_int_equal(info.engine_count, cases[i].engines);
    }
}

static void a_value_that_makes_no_sense_is_unknown(void **state) {
    static const char *const values[] = {
        "", "-1", "1.5 MiB", "3 pages", "99999999999999999999", "9007199254740992 MiB"};
    (void)state;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        char text[128];
        struct fdinfo info;
        (void)snprintf(text, sizeof text, "drm-driver: xe\ndrm-total-vram0: %s", values[i]);
        assert_true(gpulap_fdinfo_parse(text, &info));
        assert_int_equal(info.dedicated_bytes, UNKNOWN);
    }
}

static void a_tree_has_descendants_and_marked_processes_and_a_shared_client_once(void **state) {
    (void)state;
    const int parents[][2] = {{10, 1}, {11, 10}, {5, 11}, {4, 5}, {20, 1}, {21, 20}, {30, 1}};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        make_process(parents[i][0], parents[i][1], 1);
        make_client(parents[i][0], 3, "amdgpu", parents[i][0] / 10, "drm-total-vram: 100\n");
        make_client(parents[i][0], 4, "amdgpu", parents[i][0] / 10, "drm-total-vram: 100\n");
    }
    write_file(path_of("%d/environ", 20, 0), "HOME=/%cRUN=7%c", 0, 0);
    write_file(path_of("%d/environ", 30, 0), "RERUN=7%cRUN=77%c", 0, 0);
    assert_processes(start_monitor((gpulap_monitor_desc){0}), "10");
    const gpulap_monitor_sample *sample =
        start_monitor((gpulap_monitor_desc){.target = GPULAP_MONITOR_TREE, .marker = "RUN=7"});
    assert_processes(sample, "4 5 10 11 20 21");
    assert_string_equal(sample->processes[0].name, "a) ?b");
    assert_int_equal(sample->total.dedicated_bytes, 300);
    assert_int_equal(sample->total.gpu_system_bytes, UNKNOWN);
    assert_int_equal(sample->total.resident_bytes, 6 * 3 * sysconf(_SC_PAGESIZE));

    (void)remove(path_of("%d/stat", 11, 0));
    make_process(5, 1, 1);   /* orphaned */
    make_process(21, 30, 2); /* another process has the id */
    make_process(40, 4, 2);
    assert_processes(gpulap_sample_monitor(monitor), "4 5 10 20 40");
    assert_int_equal(messages, 0);
}

static void the_client_list_narrows_the_search_unless_it_misleads(void **state) {
    (void)state;
    char dri[128];
    (void)snprintf(dri, sizeof dri, "%s", path_of("dri", 0, 0));
    const gpulap_monitor_desc desc = {.target = GPULAP_MONITOR_SYSTEM, .dri_root = dri};
    for (int id = 10; id < 13; id++)
        make_process(id, 1, 1);
    make_client(10, 3, "i915", 1, "");
    make_client(11, 3, "i915", 2, "");
    assert_processes(start_monitor(desc), "10 11");
    write_file(path_of("dri/%d/clients", 0, 0), "%20s  tgid dev\n%20s %5d 128\n", "command", "game 2", 11);
    assert_processes(start_monitor(desc), "11");
    write_file(path_of("dri/%d/clients", 1, 0), "%20s  tgid dev\n%20s %5d 128\n", "command", "Xorg", 12);
    assert_processes(start_monitor(desc), "10 11");
}

static double busy_after(const char *driver, const char *keys) {
    make_client(10, 3, driver, 1, keys);
    return gpulap_sample_monitor(monitor)->total.busy_percent;
}

static void load_comes_from_the_growth_of_each_client_s_counters(void **state) {
    (void)state;
    make_process(10, 1, 1);
    start_monitor((gpulap_monitor_desc){0});
    assert_true(busy_after("xe", "drm-cycles-ccs: 500\ndrm-total-cycles-ccs: 1000\n") == UNKNOWN);
    assert_true(busy_after("xe", "drm-cycles-ccs: 600\ndrm-total-cycles-ccs: 1100\ndrm-engine-capacity-ccs: 4") == 25);
    assert_true(busy_after("xe", "drm-cycles-ccs: 550\ndrm-total-cycles-ccs: 1200\n") == 0);
    assert_true(busy_after("xe", "drm-cycles-ccs: 650\ndrm-total-cycles-ccs: 1300\n") == 50);

    const int64_t start_ns = gpulap_now_ns();
    assert_true(busy_after("amdgpu", "") == UNKNOWN);
    usleep(10000);
    const double percent = busy_after("amdgpu", "drm-engine-gfx: 5000000 ns\n");
    assert_true(percent <= 50 && percent >= 5e8 / (double)(gpulap_now_ns() - start_ns));
}

static void an_unknown_driver_is_reported_once_with_its_keys(void **state) {
    (void)state;
    make_process(10, 1, 1);
    make_client(10, 3, "novel", 1, "drm-total-memory: 5 MiB\n");
    start_monitor((gpulap_monitor_desc){0});
    assert_int_equal(gpulap_sample_monitor(monitor)->total.gpu_system_bytes, UNKNOWN);
    assert_int_equal(messages, 1);
    assert_true(strstr(message, "\"novel\"") && strstr(message, "drm-client-id, drm-total-memory"));
}

/* Puts the fake back as it starts, which a library that stays loaded would not be. */
static struct fake_nvml *reset_fake_nvml(void) {
    static void *library;
    library = library ? library : dlopen(FAKE_NVML, RTLD_NOW);
    struct fake_nvml *fake = dlsym(library, "fake_nvml");
    assert_non_null(fake);
    *fake = (struct fake_nvml){.drawn_bytes = 5000};
    return fake;
}

static void nvml_counts_a_process_once_on_each_device(void **state) {
    (void)state;
    make_process(10, 1, 1);
    make_process(11, 1, 1);
    make_process(500, 1, 1);
    reset_fake_nvml();
    assert_int_equal(start_monitor((gpulap_monitor_desc){.nvml_library = FAKE_NVML})->total.dedicated_bytes, 5300);
    start_monitor((gpulap_monitor_desc){.target = GPULAP_MONITOR_SYSTEM, .nvml_library = FAKE_NVML});
    const gpulap_monitor_sample *sample = gpulap_sample_monitor(monitor);
    assert_processes(sample, "10 11");
    assert_string_equal(sample->processes[1].driver, "nvidia");
    assert_int_equal(sample->processes[1].usage.dedicated_bytes, UNKNOWN);
    assert_true(sample->total.busy_percent == 40);
}

static void nvml_is_asked_only_as_often_as_its_cost_allows(void **state) {
    (void)state;
    struct fake_nvml *fake = reset_fake_nvml();
    fake->call_cost_ns = 2000000; /* at this share, each call buys minutes of silence */
    make_process(10, 1, 1);
    start_monitor((gpulap_monitor_desc){.nvml_library = FAKE_NVML, .search_percent = 0.001f});
    gpulap_sample_monitor(monitor);
    fake->calls = 0;
    fake->drawn_bytes = 700;
    for (int i = 0; i < 20; i++)
        assert_int_equal(gpulap_sample_monitor(monitor)->total.dedicated_bytes, 5300);
    assert_int_equal(fake->calls, 0);
    gpulap_refresh_monitor(monitor);
    assert_int_equal(gpulap_sample_monitor(monitor)->total.dedicated_bytes, 1000);
    assert_int_equal(fake->calls, 5); /* of 6: the process draws on the first GPU, whose other list adds nothing */
}

static void a_process_that_nvml_no_longer_calls_busy_is_idle(void **state) {
    (void)state;
    struct fake_nvml *fake = reset_fake_nvml();
    make_process(10, 1, 1);
    start_monitor((gpulap_monitor_desc){.nvml_library = FAKE_NVML});
    assert_true(gpulap_sample_monitor(monitor)->total.busy_percent == 40);
    fake->is_idle = true;
    sleep(2);
    assert_true(gpulap_sample_monitor(monitor)->total.busy_percent == 0);
    assert_true(start_monitor((gpulap_monitor_desc){.nvml_library = FAKE_NVML})->total.busy_percent == UNKNOWN);
}

static void each_process_that_shares_a_client_is_a_user_of_the_gpu(void **state) {
    (void)state;
    for (int id = 10; id < 12; id++) {
        make_process(id, 1, 1);
        make_client(id, 3, "amdgpu", 1, "drm-total-vram: 100\n");
    }
    const gpulap_monitor_sample *sample = start_monitor((gpulap_monitor_desc){.target = GPULAP_MONITOR_SYSTEM});
    assert_processes(sample, "10 11");
    assert_string_equal(sample->processes[1].driver, "amdgpu");
    assert_int_equal(sample->total.dedicated_bytes, 100);
}

static void bad_settings_are_refused_by_name(void **state) {
    (void)state;
    gpulap_monitor_desc desc = {.proc_root = "no-such-proc", .host.log = keep_message};
    assert_int_equal(gpulap_create_monitor(&desc, &monitor), GPULAP_ERROR_FILE);
    assert_non_null(strstr(message, "no-such-proc"));
    desc.marker = "RUN";
    assert_int_equal(gpulap_create_monitor(&desc, &monitor), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_non_null(strstr(message, "marker"));
    desc = (gpulap_monitor_desc){.host.log = keep_message, .reserved[3] = 1};
    assert_int_equal(gpulap_create_monitor(&desc, &monitor), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_non_null(strstr(message, "gpulap_monitor_desc"));
    gpulap_watcher *watcher;
    const gpulap_watcher_desc watching = {.monitor.host.log = keep_message, .reserved[3] = 1};
    assert_int_equal(gpulap_start_watcher(&watching, &watcher), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_non_null(strstr(message, "gpulap_watcher_desc"));
}

static void a_real_child_is_in_the_tree_until_it_ends(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(close(ends[1]) || read(ends[0], ends, 1));
    const gpulap_monitor_desc desc = {.target = GPULAP_MONITOR_TREE, .nvml_library = ""};
    assert_int_equal(gpulap_create_monitor(&desc, &monitor), GPULAP_OK);
    assert_int_equal(gpulap_sample_monitor(monitor)->process_count, 2);
    assert_int_equal(close(ends[0]) || close(ends[1]) || waitpid(child, NULL, 0) != child, 0);
    assert_int_equal(gpulap_sample_monitor(monitor)->process_count, 1);
}

static _Atomic int64_t watched_bytes;

static void watch_counter(void *user, const gpulap_event *events, size_t count) {
    (void)user;
    for (size_t i = 0; i < count; i++)
        if (strstr(events[i].name, "GPU")) /* an unknown figure would show here too */
            watched_bytes = (int64_t)events[i].as.number;
}

static void wait_for_bytes(const char *keys, int64_t bytes) {
    write_file(path_of("%d/fdinfo/%d", 10, 3), "drm-driver: xe\n%s", keys);
    for (int waits = 0; watched_bytes != bytes && waits < 10000; waits++)
        usleep(1000);
    assert_int_equal(watched_bytes, bytes);
}

static void a_watcher_feeds_the_timeline_keeps_peaks_and_outlives_its_profiler(void **state) {
    (void)state;
    make_process(10, 1, 1);
    make_client(10, 3, "xe", 1, "");
    gpulap_watcher_desc desc = {{.process_id = 10, .proc_root = root, .nvml_library = ""}, .interval_ns = 1000000};
    gpulap_watcher *watcher;
    assert_int_equal(gpulap_create_without_gpu(NULL, &desc.profiler), GPULAP_OK);
    gpulap_add_sink(desc.profiler, &(gpulap_sink){.events = watch_counter}, NULL);
    assert_int_equal(gpulap_start_watcher(&desc, &watcher), GPULAP_OK);
    wait_for_bytes("drm-total-vram0: 900\n", 900);
    wait_for_bytes("drm-total-vram0: 100\n", 100);
    gpulap_destroy(desc.profiler);
    const gpulap_usage peaks = gpulap_stop_watcher(watcher);
    assert_int_equal(peaks.dedicated_bytes, 900);
    assert_int_equal(peaks.gpu_system_bytes, UNKNOWN);
}

static void keep_resident_names(void *names, const gpulap_event *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *(unsigned *)names |= strcmp(events[i].name, "Process memory: resident") == 0 ? 1u : 0u;
        *(unsigned *)names |= strcmp(events[i].name, "Watcher 2 / Process memory: resident") == 0 ? 2u : 0u;
    }
}

static void two_watchers_of_one_profiler_share_no_counter(void **state) {
    (void)state;
    unsigned names = 0;
    gpulap_watcher *watchers[2];
    gpulap_watcher_desc desc = {.monitor = {.nvml_library = ""}};
    assert_int_equal(gpulap_create_without_gpu(NULL, &desc.profiler), GPULAP_OK);
    gpulap_add_sink(desc.profiler, &(gpulap_sink){.user = &names, .events = keep_resident_names}, NULL);
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(gpulap_start_watcher(&desc, &watchers[i]), GPULAP_OK);
    for (size_t i = 0; i < 2; i++)
        gpulap_stop_watcher(watchers[i]);
    gpulap_destroy(desc.profiler);
    assert_int_equal(names, 3);
}

static void count_driver_warnings(void *warnings, const gpulap_event *events, size_t count) {
    for (size_t i = 0; i < count; i++)
        *(int *)warnings += events[i].kind == GPULAP_EVENT_DIAGNOSTIC && strstr(events[i].name, "\"novel\" is unknown");
}

static void a_watcher_s_warning_reaches_the_sinks(void **state) {
    (void)state;
    int warnings = 0;
    make_process(10, 1, 1);
    make_client(10, 3, "novel", 1, "drm-total-vram: 900\n");
    gpulap_watcher_desc desc = {.monitor = {.process_id = 10, .proc_root = root, .nvml_library = ""}};
    gpulap_watcher *watcher;
    assert_int_equal(gpulap_create_without_gpu(NULL, &desc.profiler), GPULAP_OK);
    gpulap_add_sink(desc.profiler, &(gpulap_sink){.user = &warnings, .events = count_driver_warnings}, NULL);
    assert_int_equal(gpulap_start_watcher(&desc, &watcher), GPULAP_OK);
    gpulap_stop_watcher(watcher);
    gpulap_destroy(desc.profiler);
    assert_int_equal(warnings, 1);
}

static void count_sample(void *samples, const gpulap_monitor_sample *sample) {
    (void)sample;
    ++*(_Atomic int *)samples;
}

static void a_watcher_s_peaks_hold_a_client_that_came_after_its_last_search(void **state) {
    (void)state;
    _Atomic int samples = 0;
    gpulap_watcher *watcher;
    make_process(10, 1, 1);
    const gpulap_watcher_desc desc = {
        {.process_id = 10, .proc_root = root, .nvml_library = "", .search_percent = 0.001f},
        .on_sample = count_sample,
        .user = (void *)&samples};
    assert_int_equal(gpulap_start_watcher(&desc, &watcher), GPULAP_OK);
    while (!samples)
        usleep(100);
    make_client(10, 3, "xe", 1, "drm-total-vram0: 900\n");
    assert_int_equal(gpulap_stop_watcher(watcher).dedicated_bytes, 900);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_driver_s_keys_are_read),
        CASE(a_value_that_makes_no_sense_is_unknown),
        CASE(a_tree_has_descendants_and_marked_processes_and_a_shared_client_once),
        CASE(the_client_list_narrows_the_search_unless_it_misleads),
        CASE(load_comes_from_the_growth_of_each_client_s_counters),
        CASE(an_unknown_driver_is_reported_once_with_its_keys),
        CASE(nvml_counts_a_process_once_on_each_device),
        CASE(nvml_is_asked_only_as_often_as_its_cost_allows),
        CASE(a_process_that_nvml_no_longer_calls_busy_is_idle),
        CASE(each_process_that_shares_a_client_is_a_user_of_the_gpu),
        CASE(bad_settings_are_refused_by_name),
        CASE(a_real_child_is_in_the_tree_until_it_ends),
        CASE(a_watcher_feeds_the_timeline_keeps_peaks_and_outlives_its_profiler),
        CASE(two_watchers_of_one_profiler_share_no_counter),
        CASE(a_watcher_s_warning_reaches_the_sinks),
        CASE(a_watcher_s_peaks_hold_a_client_that_came_after_its_last_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
