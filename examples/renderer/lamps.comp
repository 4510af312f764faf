#version 450
// Adds the light of every lamp, each of which circles above the city.
#extension GL_GOOGLE_include_directive : require
#include "screen.glsl"

void main() {
    if (OUTSIDE)
        return;
    vec3 position = surface_position(), normal = surface_normal(), light = vec3(0);
    for (uint i = 0; i < work; i++) {
        vec3 lamp = random(i);
        vec3 to_lamp = vec3(2, 0, 2) * lamp - vec3(1, -0.08, 1) + 0.1 * vec3(cos(time + i), 0, sin(time + i)) - position;
        light += lamp.yzx * max(0, dot(normal, normalize(to_lamp))) / dot(to_lamp, to_lamp);
    }
    uint index = index_of(PIXEL);
    lit[index] = packUnorm4x8(unpackUnorm4x8(lit[index]) + vec4(light * 0.3 / work, 0) * texelFetch(albedos, PIXEL, 0));
}
