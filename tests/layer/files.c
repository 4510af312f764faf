/* Which file each device and process writes, and what is left after an exit. */
#include "rig.h"

#include <gpulap/sinks.h>

#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_device(const char *name, int frames) {
    open_device();
    for (int i = 0; i < frames; i++)
        RUN(record_labelled(name, 0));
    close_device();
}

/* The layer does not follow events, so it does not hear that this has finished. */
static void run_unnoticed(const char *name) {
    const VkEventCreateInfo info = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    VkEvent event;
    VK_CHECK(vkCreateEvent(gpu.device, &info, NULL, &event));
    VkCommandBuffer commands = begin_primary(0);
    labelled_work(commands, name);
    vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    gpu_submit(&gpu.graphics, 1, &(VkCommandBuffer){end(commands)}, VK_NULL_HANDLE);
    while (vkGetEventStatus(gpu.device, event) == VK_EVENT_RESET)
        usleep(1000);
    usleep(200000); /* for the rest of the submit */
}

int child_main(const char *role) {
    if (strcmp(role, "never presents") == 0)
        return run_without_presenting();
    if (strcmp(role, "makes mistakes") == 0)
        return make_mistakes();
    validates = validates && strcmp(role, "orphan") != 0;
    open_device();
    VkSemaphore timeline = create_timeline();
    const uint64_t done = 1;
    submit_between(record_labelled("child", 0), timeline, 0, done);
    VK_CHECK(vkWaitSemaphores(
        gpu.device, &(VkSemaphoreWaitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &done},
        UINT64_MAX));
    if (strcmp(role, "stuck") == 0)
        submit_between(record_labelled("never", 0), timeline, 2, 3);
    for (int i = 0; strcmp(role, "crashes late") == 0 && i < 120; i++) {
        usleep(10000);
        RUN(record_labelled("child", 0));
    }
    if (strncmp(role, "crashes", strlen("crashes")) == 0)
        (void)raise(SIGKILL);
    if (strcmp(role, "tidy") == 0)
        close_device();
    if (strcmp(role, "careless") == 0 || strcmp(role, "orphan") == 0)
        run_unnoticed("late");
    if (strcmp(role, "orphan") == 0) {
        vkDestroyInstance(gpu.instance, NULL);
        run_device("next", 1);
    }
    return strcmp(role, "fails") == 0;
}

pid_t run_child(char *role) {
    pid_t child;
    assert_int_equal(
        posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"test_layer", "--child", role, NULL}, environ), 0);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, strstr(role, "crashes") ? SIGKILL : strcmp(role, "fails") == 0 ? W_EXITCODE(1, 0) : 0);
    return child;
}

static const char *file_beside(pid_t process, const char *number) {
    static char path[64];
    (void)snprintf(path, sizeof path, "out.%d%s.gpulap", process, number);
    return path;
}

static void assert_holds(const char *path, const char *tree) {
    assert_string_equal(read_capture(path)->frames[0].tree, tree);
}

static void write_old_file(void) {
    FILE *file = fopen(OUTPUT, "w");
    assert_true(file && fputs("old", file) >= 0 && fclose(file) == 0);
}

static void the_file_of_an_earlier_run_is_replaced(void) {
    write_old_file();
    run_device("a", 1);
    assert_holds(OUTPUT, "submit(a)");
}

static off_t size_of(const char *path) {
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file.st_size;
}

static void a_program_that_fails_in_its_first_frames_leaves_the_earlier_file(void) {
    write_old_file();
    run_child("crashes early");
    assert_holds(file_beside(run_child("fails"), ""), "submit(child)");
    assert_int_equal(size_of(OUTPUT), 3);
    const pid_t late = run_child("crashes late");
    assert_true(size_of(OUTPUT) > 1000);
    assert_int_not_equal(access(file_beside(late, ""), F_OK), 0);
}

static void a_file_that_another_process_is_writing_is_left_alone(void) {
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink(OUTPUT, NULL, &sink), GPULAP_OK);
    assert_holds(file_beside(run_child("tidy"), ""), "submit(child)");
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    assert_int_equal(read_capture(OUTPUT)->frame_count, 0);
    assert_non_null(strstr(printed(), "belongs to another process"));
}

static void a_process_that_starts_later_and_ends_sooner_does_not_take_the_name(void) {
    write_old_file();
    open_device();
    RUN(record_labelled("first", 0));
    RUN(record_labelled("first", 0));
    assert_holds(file_beside(run_child("tidy"), ""), "submit(child)");
    close_device();
    assert_holds(OUTPUT, "submit(first)");
}

static void percent_signs_are_expanded_once_and_never_in_a_folder(void) {
    assert_int_equal(mkdir("100%pass", 0777), 0);
    setenv("GPULAP_OUTPUT", "100%pass/a%%p.gpulap", 1);
    run_device("a", 1);
    assert_holds("100%pass/a%p.gpulap", "submit(a)");
    assert_int_equal(remove("100%pass/a%p.gpulap") || remove("100%pass"), 0);
}

static void an_exclusive_output_replaces_nothing(void) {
    setenv("GPULAP_OUTPUT_EXCLUSIVE", "1", 1);
    run_child("tidy");
    run_device("parent", 2);
    assert_holds(OUTPUT, "submit(child)");
    assert_holds(file_beside(getpid(), ""), "submit(parent)");
}

static void a_child_leaves_its_parents_file_alone(void) {
    run_device("parent", 1);
    assert_holds(file_beside(run_child("tidy"), ""), "submit(child)");
    assert_holds(OUTPUT, "submit(parent)");
}

static void each_device_has_its_own_file(void) {
    run_device("a", 1);
    run_device("b", 1);
    run_device("c", 1);
    assert_holds(OUTPUT, "submit(a)");
    assert_holds(file_beside(getpid(), ""), "submit(b)");
    assert_holds(file_beside(getpid(), "-2"), "submit(c)");
}

static void a_device_that_was_only_tried_out_gives_way(void) {
    struct gpu unused;
    assert_true(gpu_open(&unused, NULL));
    gpu_close(&unused);
    assert_int_not_equal(access(OUTPUT, F_OK), 0);
    run_device("trial", 1);
    run_device("real", 3);
    assert_holds(OUTPUT, "submit(real)");
    assert_holds(file_beside(getpid(), ""), "submit(trial)");
}

static void the_path_may_hold_the_process_id(void) {
    setenv("GPULAP_OUTPUT", "out.%p.gpulap", 1);
    run_device("a", 1);
    assert_holds(file_beside(getpid(), ""), "submit(a)");
}

static void a_path_that_cannot_be_written_is_named_and_the_program_runs_on(void) {
    setenv("GPULAP_OUTPUT", "missing/out.gpulap", 1);
    run_device("a", 2);
    assert_non_null(strstr(printed(), "missing/out.gpulap: No such file or directory"));
    setenv("GPULAP_OUTPUT", "notes.txt", 1);
    run_device("a", 2);
    assert_non_null(strstr(printed(), "\"notes.txt\" must end in"));
    assert_int_not_equal(access("notes.txt", F_OK), 0);
}

static void exit_without_destroying_leaves_all_that_was_waited_for(void) {
    run_child("untidy");
    const struct capture *capture = read_capture(OUTPUT);
    assert_string_equal(capture->frames[0].tree, "submit(child)");
    assert_int_equal(capture->lost_frames, 0);
}

static void exit_calls_no_driver_and_counts_frames_that_were_never_waited_for(void) {
    run_child("careless");
    const struct capture *capture = read_capture(OUTPUT);
    assert_int_equal(capture->frame_count, 1);
    assert_int_equal(capture->lost_frames, 1);
}

static void skip_on_hardware(void) {
    open_device();
    if (gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        skip();
    close_device();
    assert_int_equal(remove(OUTPUT), 0);
}

static void a_device_may_be_left_behind_by_its_instance(void) {
    skip_on_hardware(); /* with NVIDIA's driver this crashes, layer or no layer */
    assert_holds(file_beside(run_child("orphan"), ""), "submit(next)");
    assert_string_equal(read_capture(OUTPUT)->frames[1].tree, "submit(late)");
}

static void exit_does_not_wait_for_the_gpu_and_counts_what_is_lost(void) {
    skip_on_hardware(); /* NVIDIA's driver itself waits for its queues at exit */
    run_child("stuck");
    const struct capture *capture = read_capture(OUTPUT);
    assert_int_equal(capture->frame_count, 1);
    assert_int_equal(capture->lost_frames, 1);
}

int run_file_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(the_file_of_an_earlier_run_is_replaced),
        LAYER_TEST(a_program_that_fails_in_its_first_frames_leaves_the_earlier_file),
        LAYER_TEST(a_file_that_another_process_is_writing_is_left_alone),
        LAYER_TEST(a_process_that_starts_later_and_ends_sooner_does_not_take_the_name),
        LAYER_TEST(percent_signs_are_expanded_once_and_never_in_a_folder),
        LAYER_TEST(an_exclusive_output_replaces_nothing),
        LAYER_TEST(a_child_leaves_its_parents_file_alone),
        LAYER_TEST(each_device_has_its_own_file),
        LAYER_TEST(a_device_that_was_only_tried_out_gives_way),
        LAYER_TEST(the_path_may_hold_the_process_id),
        LAYER_TEST(a_path_that_cannot_be_written_is_named_and_the_program_runs_on),
        LAYER_TEST(exit_without_destroying_leaves_all_that_was_waited_for),
        LAYER_TEST(exit_calls_no_driver_and_counts_frames_that_were_never_waited_for),
        LAYER_TEST(a_device_may_be_left_behind_by_its_instance),
        LAYER_TEST(exit_does_not_wait_for_the_gpu_and_counts_what_is_lost),
    };
    return cmocka_run_group_tests_name("files", tests, NULL, NULL);
}
