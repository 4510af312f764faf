#version 450
// Steps a random number generator that never reaches zero. The compiler cannot know that `never` is zero, so the loop stays.
layout(local_size_x = 64) in;
layout(push_constant) uniform Constants { uint iterations; uint never; };
layout(binding = 0) writeonly buffer Result { uint result; };

void main() {
    uint state = gl_GlobalInvocationID.x + 1;
    for (uint i = 0; i < iterations; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    if (state == never)
        result = iterations;
}
