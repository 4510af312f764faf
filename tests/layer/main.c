/* Runs small Vulkan programs under the layer, and reads the captures that they leave.
 *
 *     test_layer [PATTERN]     runs the tests whose names match, with * and ?
 *     GPULAP_DEVICE=NAME       picks the device
 *     GPULAP_NO_VALIDATION=1   is for a machine without the validation layer; CI refuses it */
#include "rig.h"

#include "manifest.h"

int main(int argc, char **argv) {
    const char *const ci = getenv("CI");
    const bool is_ci = ci && strcmp(ci, "true") == 0;
    validates = is_ci || !getenv("GPULAP_NO_VALIDATION");
    if (argc == 3)
        return child_main(argv[2]);
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    (void)setvbuf(stdout, NULL, _IONBF, 0);

    /* It stays open, so that the driver is loaded only once. */
    struct gpu first;
    if (!gpu_open(&first, &(struct gpu_options){.validate = validates}))
        return is_ci ? 1 : 77;
    enable_layer();
    const int failures = run_scope_tests() + run_pass_tests() + run_frame_tests() + run_file_tests() +
                         run_device_tests() + run_random_tests() + run_window_tests() + run_poll_tests();
    gpu_close(&first);
    return failures != 0;
}
