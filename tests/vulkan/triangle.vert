#version 450
// The target is a corner of the viewport, so that one triangle covers it without being clipped.
void main()
{
	gl_Position = vec4(gl_VertexIndex == 1 ? 1 : -1, gl_VertexIndex == 2 ? 1 : -1, 0, 1);
}
