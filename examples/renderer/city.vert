#version 450
// One building for each instance. Instances past the last building draw the city again.
#extension GL_GOOGLE_include_directive : require
#include "constants.glsl"

layout(location = 0) flat out vec3 albedo;
layout(location = 1) flat out vec3 normal;

void main() {
    uint face = gl_VertexIndex / 6, corner = gl_VertexIndex % 6;
    vec3 axis = vec3(equal(uvec3(face % 3), uvec3(0, 1, 2)));
    vec2 side = vec2(0x16 >> corner & 1, 0x34 >> corner & 1) * 2 - 1;
    normal = face < 3 ? axis : -axis;
    vec3 box = normal + side.x * axis.yzx + side.y * axis.zxy;

    uint building = gl_InstanceIndex % (blocks * blocks);
    vec3 shape = random(building);
    vec2 plot = vec2(building % blocks, building / blocks) + 0.5 + box.xz / 2;
    vec3 world = vec3(plot.x, (box.y + 1) * (0.05 + 1.5 * pow(shape.x, 6)), plot.y) * 2 / blocks - vec3(1, 0, 1);

    albedo = 0.55 + 0.15 * shape.y + 0.1 * shape;
    gl_Position = vec4(camera * world * vec3(1, 1, 0.5) + vec3(0, 0, 0.5), 1);
}
