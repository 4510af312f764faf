// What the compute passes share: one invocation for each pixel, the inputs, and two images of packed colours.
#extension GL_EXT_samplerless_texture_functions : require
#include "constants.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform texture2D albedos;
layout(binding = 1) uniform texture2D normals;
layout(binding = 2) uniform texture2D depths;
layout(binding = 3) uniform texture2D shadows;
layout(binding = 4) buffer Lit { uint lit[]; };
layout(binding = 5) buffer Final { uint final[]; };

#define PIXEL ivec2(gl_GlobalInvocationID.xy)
#define OUTSIDE any(greaterThanEqual(gl_GlobalInvocationID.xy, size))

uint index_of(ivec2 pixel) {
    return pixel.y * size.x + pixel.x;
}

vec3 surface_position() {
    return inverse(camera) * (vec3((PIXEL + 0.5) / size, texelFetch(depths, PIXEL, 0).r) * 2 - 1);
}

vec3 surface_normal() {
    return texelFetch(normals, PIXEL, 0).xyz * 2 - 1;
}

// The taps of a filter: a spiral that fills the unit disc evenly.
vec2 tap(uint i) {
    return sqrt((i + 0.5) / work) * vec2(cos(i * 2.4), sin(i * 2.4));
}
