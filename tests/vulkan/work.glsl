// The same arithmetic for a fragment and for a compute invocation.
layout(push_constant) uniform Work { uint steps; };

float work(vec2 at)
{
	float value = at.x + at.y;
	for (uint i = 0; i < steps; i++)
		value = sin(value) + at.x;
	return value;
}
