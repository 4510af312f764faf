#version 450
// Fills the geometry buffer.
layout(location = 0) flat in vec3 albedo;
layout(location = 1) flat in vec3 normal;
layout(location = 0) out vec4 albedos;
layout(location = 1) out vec4 normals;

void main() {
    albedos = vec4(albedo, 1);
    normals = vec4(normal * 0.5 + 0.5, 1);
}
