/* Spells sizes and the usual formats of attachments. */
#include "track/objects/pass_names.h"

#include "base/compiler.h"

/* UNORM goes without saying. */
static const char *const format_names[] = {
    [VK_FORMAT_R5G6B5_UNORM_PACK16] = "RGB565",
    [VK_FORMAT_R8_UNORM] = "R8",
    [VK_FORMAT_R8_UINT] = "R8UI",
    [VK_FORMAT_R8G8_UNORM] = "RG8",
    [VK_FORMAT_R8G8_SNORM] = "RG8_SNORM",
    [VK_FORMAT_R8G8B8A8_UNORM] = "RGBA8",
    [VK_FORMAT_R8G8B8A8_SNORM] = "RGBA8_SNORM",
    [VK_FORMAT_R8G8B8A8_UINT] = "RGBA8UI",
    [VK_FORMAT_R8G8B8A8_SRGB] = "RGBA8_SRGB",
    [VK_FORMAT_B8G8R8A8_UNORM] = "BGRA8",
    [VK_FORMAT_B8G8R8A8_SRGB] = "BGRA8_SRGB",
    [VK_FORMAT_A2R10G10B10_UNORM_PACK32] = "BGR10A2",
    [VK_FORMAT_A2B10G10R10_UNORM_PACK32] = "RGB10A2",
    [VK_FORMAT_R16_UNORM] = "R16",
    [VK_FORMAT_R16_UINT] = "R16UI",
    [VK_FORMAT_R16_SFLOAT] = "R16F",
    [VK_FORMAT_R16G16_UNORM] = "RG16",
    [VK_FORMAT_R16G16_SNORM] = "RG16_SNORM",
    [VK_FORMAT_R16G16_SFLOAT] = "RG16F",
    [VK_FORMAT_R16G16B16A16_UNORM] = "RGBA16",
    [VK_FORMAT_R16G16B16A16_SNORM] = "RGBA16_SNORM",
    [VK_FORMAT_R16G16B16A16_UINT] = "RGBA16UI",
    [VK_FORMAT_R16G16B16A16_SFLOAT] = "RGBA16F",
    [VK_FORMAT_R32_UINT] = "R32UI",
    [VK_FORMAT_R32_SFLOAT] = "R32F",
    [VK_FORMAT_R32G32_UINT] = "RG32UI",
    [VK_FORMAT_R32G32_SFLOAT] = "RG32F",
    [VK_FORMAT_R32G32B32A32_UINT] = "RGBA32UI",
    [VK_FORMAT_R32G32B32A32_SFLOAT] = "RGBA32F",
    [VK_FORMAT_B10G11R11_UFLOAT_PACK32] = "RG11B10F",
    [VK_FORMAT_E5B9G9R9_UFLOAT_PACK32] = "RGB9E5",
    [VK_FORMAT_D16_UNORM] = "D16",
    [VK_FORMAT_X8_D24_UNORM_PACK32] = "D24",
    [VK_FORMAT_D32_SFLOAT] = "D32F",
    [VK_FORMAT_S8_UINT] = "S8",
    [VK_FORMAT_D16_UNORM_S8_UINT] = "D16S8",
    [VK_FORMAT_D24_UNORM_S8_UINT] = "D24S8",
    [VK_FORMAT_D32_SFLOAT_S8_UINT] = "D32FS8",
};

void gpulap_pass_name_add_text(struct pass_name *name, const char *text) {
    size_t length = name->length;
    while (*text && length + 1 < sizeof name->text)
        name->text[length++] = *text++;
    name->text[name->length = length] = '\0';
}

void gpulap_pass_name_add_number(struct pass_name *name, uint32_t number) {
    char digits[12] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    gpulap_pass_name_add_text(name, first);
}

void gpulap_pass_name_add_size(struct pass_name *name, VkExtent2D size) {
    gpulap_pass_name_add_text(name, " ");
    gpulap_pass_name_add_number(name, size.width);
    gpulap_pass_name_add_text(name, "x");
    gpulap_pass_name_add_number(name, size.height);
}

void gpulap_pass_name_add_format(struct pass_name *name, VkFormat format, uint32_t index) {
    const char *known = (size_t)format < GPULAP_COUNT_OF(format_names) ? format_names[format] : NULL;
    gpulap_pass_name_add_text(name, index ? "+" : " ");
    gpulap_pass_name_add_text(name, known ? known : "VkFormat");
    if (!known)
        gpulap_pass_name_add_number(name, format);
}
