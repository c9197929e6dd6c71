#version 450
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer Results { float results[]; };

void main()
{
	uvec2 at = gl_GlobalInvocationID.xy;
	results[at.y * gl_NumWorkGroups.x * 8 + at.x] = work(vec2(at));
}
