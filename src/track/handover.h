/* How the layer leaves a device to the copy of gpulap that the program links, so that nothing is counted twice.
 *
 * The two may come from different releases. So only public types cross, and a change needs a function of a new name. */
#ifndef GPULAP_TRACK_HANDOVER_H
#define GPULAP_TRACK_HANDOVER_H

#include <gpulap/auto.h>
#include <gpulap/hang.h>
#include <gpulap/sink.h>

/* The name under which the layer's vkGetDeviceProcAddr gives a handover_function. Recent loaders pass on only names
 * that begin with "vk". */
#define HANDOVER_FUNCTION_NAME "vkGpulapHandOver1"

/* What the layer's user asked for. */
struct handover {
    gpulap_sink output;   /* for gpulap_add_sink; zero if the layer has none */
    float budget_percent; /* 0 for none */
    uint32_t scopes;      /* GPULAP_AUTO_* */
    gpulap_hang_options hangs;
    bool hides_frame_boundary; /* the program uses that extension, and only the layer offers it */
};

/* Call it before any other use of the device. From then on the layer passes every call on. */
typedef void(VKAPI_PTR *handover_function)(VkDevice device, struct handover *handover);

#endif
