/*
 * How an app gets the hooks under LD_PRELOAD: by linking with GL, through dlsym, or through
 * one of the GetProcAddress functions.
 */
#include "probes/app/gl/layer/hooks.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/app/gl/layer/dlsym.h"

#define LOOKUP_HOOKS(X) X(eglGetProcAddress) X(glXGetProcAddress) X(glXGetProcAddressARB)

static const struct gl_hook *find_hook(const char *name);
static const struct gl_hook *find_direct_hook(const char *name);

/* All of these lead to the same driver, so one `next` serves a hook however it was found. */
static const char *const system_libraries[] = {
	"libEGL.so.1",    "libGLESv2.so.2", "libGL.so.1",
	"libOpenGL.so.0", "libGLX.so.0",    "libGLESv1_CM.so.1",
};

/* NULL if the app has not loaded it. The handle is kept, so that `next` never dangles. */
static void *system_library(size_t index)
{
	static _Atomic(void *) handles[ARRAY_LEN(system_libraries)];
	if (!handles[index])
		handles[index] = dlopen(system_libraries[index], RTLD_LAZY | RTLD_NOLOAD);
	return handles[index];
}

/* Returns the system's function of this name; if `only` is given, then only that one. */
static void *find_in_system(const char *name, const void *only)
{
	for (size_t i = 0; i < ARRAY_LEN(system_libraries); i++) {
		void *library = system_library(i);
		void *function = library ? dlsym_unhooked(library, name) : NULL;
		if (function && (!only || function == only))
			return function;
	}
	return NULL;
}

/* A vendor's library behind libglvnd may export GL's names too, for its own contexts only. */
static bool is_in_vendor_library(const void *function)
{
	Dl_info info;
	return dladdr(function, &info) &&
	       (strstr(info.dli_fname, "libGLX_") || strstr(info.dli_fname, "libEGL_"));
}

/* What the name would mean without the layer. A plug-in's GL is not in the global scope. */
static gputap_gl_function find_below(const char *name)
{
	KEEP_ERRNO;
	void *in_system = find_in_system(name, NULL);
	void *in_scope = dlsym_unhooked(RTLD_NEXT, name);
	dlerror();
	return (gputap_gl_function)(in_scope && !is_in_vendor_library(in_scope) ? in_scope
										: in_system);
}

static long do_nothing(void)
{
	return 0;
}

gputap_gl_function platform_find_next(const char *name, next_function *next)
{
	gputap_gl_function function = find_below(name);
	if (!function)
		return (gputap_gl_function)do_nothing;
	*next = function;
	return function;
}

static bool is_in_preloaded_library(const void *function)
{
	Dl_info info;
	const char *preloaded = getenv("LD_PRELOAD");
	if (!preloaded || !dladdr(function, &info))
		return false;
	return strstr(preloaded, basename(info.dli_fname)) != NULL;
}

/*
 * Gives a hook in place of a function of the system's GL. If another library has the name, that may
 * be who is asking, and the usual hook leads back to it. Past a preloaded one, such as an overlay,
 * the direct hook goes straight to the system. Under a GL of the app's own, nothing is hooked.
 */
static gputap_gl_function substitute(const char *name, gputap_gl_function found)
{
	KEEP_ERRNO;
	const struct gl_hook *hook = found ? find_hook(name) : NULL;
	if (!hook || found == hook->function)
		return found;
	gputap_gl_function below = find_below(name);
	bool is_shadowed = below && below != found && !find_in_system(name, (void *)below);
	dlerror();
	if (is_shadowed && !is_in_preloaded_library((void *)below))
		return found;
	if (is_shadowed)
		hook = find_direct_hook(name);
	if (found != hook->function)
		*hook->next = below && !is_shadowed ? below : found;
	return hook->function;
}

bool platform_has_hook(const char *name)
{
	return find_hook(name) != NULL;
}

void *platform_dlsym(void *handle, const char *name)
{
	KEEP_ERRNO;
	void *found =
		handle == RTLD_DEFAULT ? dlsym_unhooked(handle, name) : dlsym_below(handle, name);
	if (!found)
		return NULL;
	/* Apps probe for GL in this way, and must not find it where there is only the layer. */
	if (found == (void *)find_hook(name)->function)
		return find_below(name) ? found : dlsym_unhooked(RTLD_NEXT, name);
	bool leads_to_system = find_in_system(name, found) || (found == (void *)find_below(name) &&
							       is_in_preloaded_library(found));
	dlerror();
	return leads_to_system ? (void *)substitute(name, (gputap_gl_function)found) : found;
}

#define DEFINE_LOOKUP_HOOK(lookup) \
	static gputap_gl_function hook_##lookup(const char *name) \
	{ \
		return substitute(name, NEXT(lookup)(name)); \
	}

#define DEFINE_DIRECT_LOOKUP_HOOK(lookup) \
	static next_function next_direct_##lookup; \
	static gputap_gl_function hook_direct_##lookup(const char *name) \
	{ \
		return substitute(name, NEXT(direct_##lookup)(name)); \
	}
#define DIRECT_ENTRY(name) { #name, (gputap_gl_function)hook_direct_##name, &next_direct_##name },

LOOKUP_HOOKS(DEFINE_DIRECT_LOOKUP_HOOK)
LOOKUP_HOOKS(HOOK_NEXT)
LOOKUP_HOOKS(DEFINE_LOOKUP_HOOK)
LOOKUP_HOOKS(HOOK_EXPORT)

static const struct gl_hook *find_hook(const char *name)
{
	static const struct gl_hook lookup_hooks[] = { LOOKUP_HOOKS(HOOK_ENTRY){ 0 } };
	static const struct gl_hook *const tables[] = { lookup_hooks, compile_hooks, egl_hooks,
							flush_hooks,  glx_hooks,     query_hooks,
							work_hooks,   NULL };
	return hook_find(tables, name);
}

static const struct gl_hook *find_direct_hook(const char *name)
{
	static const struct gl_hook lookup_hooks[] = { LOOKUP_HOOKS(DIRECT_ENTRY){ 0 } };
	static const struct gl_hook *const tables[] = { lookup_hooks,      direct_compile_hooks,
							direct_egl_hooks,  direct_flush_hooks,
							direct_glx_hooks,  direct_query_hooks,
							direct_work_hooks, NULL };
	return hook_find(tables, name);
}

/* Before EGL 1.5, a lookup need not know the core functions. */
static gputap_gl_function load_with(gputap_gl_loader look_up, const char *name)
{
	gputap_gl_function function = look_up(name);
	const struct gl_hook *hook = find_hook(name);
	return !function || (hook && function == hook->function) ? find_below(name) : function;
}

gputap_gl_function platform_load_for_egl(const char *name)
{
	return load_with(NEXT(eglGetProcAddress), name);
}

gputap_gl_function platform_load_for_glx(const char *name)
{
	return load_with(NEXT(glXGetProcAddressARB), name);
}
