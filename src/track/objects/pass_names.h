/* Names for passes that the program has not named, such as "rendering 1920x1080 RGBA16F+D32F". */
#ifndef GPULAP_TRACK_PASS_NAMES_H
#define GPULAP_TRACK_PASS_NAMES_H

#include <stddef.h>
#include <vulkan/vulkan_core.h>

/* Zero is empty. What does not fit is left out. These are put together for every pass, so without snprintf. */
struct pass_name {
    size_t length;
    char text[120];
};

void gpulap_pass_name_add_text(struct pass_name *name, const char *text);
void gpulap_pass_name_add_number(struct pass_name *name, uint32_t number);
void gpulap_pass_name_add_size(struct pass_name *name, VkExtent2D size);

/* `index` says how many formats came before. */
void gpulap_pass_name_add_format(struct pass_name *name, VkFormat format, uint32_t index);

#endif
