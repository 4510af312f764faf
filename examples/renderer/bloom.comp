#version 450
// Blurs the bright parts of the lit image.
#extension GL_GOOGLE_include_directive : require
#include "screen.glsl"

void main() {
    if (OUTSIDE)
        return;
    vec4 glow = vec4(0);
    for (uint i = 0; i < work; i++) {
        ivec2 pixel = clamp(PIXEL + ivec2(size.y / 60.0 * tap(i)), ivec2(0), ivec2(size) - 1);
        vec4 color = unpackUnorm4x8(lit[index_of(pixel)]);
        glow += color * color;
    }
    final[index_of(PIXEL)] = packUnorm4x8(glow / work);
}
