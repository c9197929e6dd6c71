#include "probes/app/gl/layer/dlsym.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/util.h"
#include "probes/app/transport/guest.h"

typedef void *(*dlsym_function)(void *handle, const char *name);

static dlsym_function real_dlsym(void)
{
	/* Since glibc 2.34, and before that on x86-64, arm64, arm and i386. */
	static const char *const versions[] = { "GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17",
						"GLIBC_2.4", "GLIBC_2.0" };
	static _Atomic(dlsym_function) real;
	for (size_t i = 0; !real && i < ARRAY_LEN(versions); i++)
		real = (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
	return real;
}

void *dlsym_unhooked(void *handle, const char *name)
{
	/* Volatile, so that this is no tail call. */
	void *volatile found = real_dlsym()(handle, name);
	return found;
}

void *dlsym_below(void *handle, const char *name)
{
	static _Atomic(dlsym_function) below;
	if (!below)
		below = (dlsym_function)dlsym_unhooked(RTLD_NEXT, "dlsym");
	void *volatile found = below(handle, name);
	return found;
}

/* Calls nothing, since sanitizers look up the string functions here before those can work. */
static bool may_be_gl(const char *name)
{
	const char *rest = name[0] == 'e' ? name + 1 : name;
	return rest[0] == 'g' && rest[1] == 'l' && rest[2] >= 'A' && rest[2] <= 'Z';
}

EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
	if (handle != RTLD_NEXT && may_be_gl(name) && platform_has_hook(name))
		return platform_dlsym(handle, name);
	if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && may_be_gl(name))
		return dlsym_below(handle, name);
	/* Must be a tail call: the return address tells dlsym whose scope to search. */
	return real_dlsym()(handle, name);
}
