// What every shader of the scene is given; struct constants in scene.c is the same.
layout(push_constant) uniform Constants {
    mat3 camera; // orthographic: from the world to -1..1 on each axis
    mat3 sun;
    uvec2 size;
    uint blocks; // along one side of the city
    uint work;   // how many lamps or taps
    float time;
};

vec3 random(uint seed) {
    uvec3 bits = (seed + 1) * uvec3(0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u);
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    return vec3(bits >> 8) / 16777216.0;
}
