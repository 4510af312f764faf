/* Runs gpulap on a real Vulkan driver, under the validation layer.
 *
 *     test_driver [PATTERN]    runs the tests whose names match, with * and ?
 *     GPULAP_DEVICE=NAME       picks the device
 *     GPULAP_NO_VALIDATION=1   is for a machine without the layer; CI refuses it */
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool variable_is(const char *name, const char *value) {
    const char *actual = getenv(name);
    return actual && strcmp(actual, value) == 0;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    rig.validate = !variable_is("GPULAP_NO_VALIDATION", "1");
    if (!rig.validate && variable_is("CI", "true")) {
        puts("GPULAP_NO_VALIDATION is not allowed in CI");
        return 1;
    }
    if (!gpu_open(&rig.gpu, &(struct gpu_options){.validate = rig.validate}))
        return variable_is("CI", "true") ? 1 : 77;
    const bool host_reset = rig.gpu.features & GPULAP_FEATURE_HOST_QUERY_RESET;
    gpu_close(&rig.gpu);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);

    const char *const mode_names[RIG_MODE_COUNT] = {"resolve", "host read", "Vulkan 1.0"};
    int failures = 0;
    for (rig.mode = host_reset ? RIG_RESOLVE : RIG_VULKAN_1_0; rig.mode < RIG_MODE_COUNT; rig.mode++) {
        printf("%s, %s, %s\n", rig.gpu.properties.deviceName, mode_names[rig.mode],
               rig.validate ? "validated" : "NOT VALIDATED");
        if (!rig_open())
            return 1;
        failures += run_loop_tests() + run_shape_tests() + run_pass_tests() + run_timeline_tests();
        failures += !rig_close();
    }
    return failures != 0;
}
