#version 450
// Lights each pixel by the sun, with soft shadows.
#extension GL_GOOGLE_include_directive : require
#include "screen.glsl"

void main() {
    if (OUTSIDE)
        return;
    vec3 normal = surface_normal();
    vec3 from_sun = sun * (surface_position() + normal * 0.3 / blocks) * 0.5 + 0.5;
    ivec2 texels = textureSize(shadows, 0);
    float open = 0;
    for (uint i = 0; i < work; i++) {
        ivec2 texel = clamp(ivec2(from_sun.xy * texels + 1.5 * tap(i)), ivec2(0), texels - 1);
        open += step(from_sun.z - 0.003, texelFetch(shadows, texel, 0).r);
    }
    float facing = max(0, -dot(normalize(transpose(sun)[2]), normal));
    vec3 light = vec3(0.03, 0.04, 0.08) + vec3(0.5, 0.4, 0.3) * facing * open / work;
    lit[index_of(PIXEL)] = packUnorm4x8(vec4(light, 1) * texelFetch(albedos, PIXEL, 0));
}
