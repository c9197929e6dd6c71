#version 450
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

layout(location = 0) out vec4 color;

void main()
{
	color = vec4(work(gl_FragCoord.xy));
}
