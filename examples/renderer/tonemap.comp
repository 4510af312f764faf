#version 450
// Adds the bloom to the lit image, and maps the sum to a display's range.
#extension GL_GOOGLE_include_directive : require
#include "screen.glsl"

void main() {
    if (OUTSIDE)
        return;
    uint index = index_of(PIXEL);
    vec3 color = unpackUnorm4x8(lit[index]).rgb + unpackUnorm4x8(final[index]).rgb;
    final[index] = packUnorm4x8(vec4(sqrt(1.5 * color / (1 + color)), 1));
}
