/*
 * The functions that the layer stands in for. A file of hooks lists their names once, in a macro
 * that takes a macro, and defines hook_NAME for each. The platform's file, linux.c or android.c,
 * hands the hooks to the app.
 */
#ifndef PROBES_APP_GL_LAYER_HOOKS_H
#define PROBES_APP_GL_LAYER_HOOKS_H

#include <stdatomic.h>
#include <string.h>

#include "probes/app/gl/layer/context.h"
#include "probes/app/signature.h"
#include "probes/app/transport/guest.h"

typedef _Atomic(gputap_gl_function) next_function;

struct gl_hook {
	const char *name;
	gputap_gl_function function;
	next_function *next; /* what the hook passes the call on to */
};

/* Each ends with an entry that has no name. */
extern const struct gl_hook compile_hooks[], egl_hooks[], flush_hooks[], glx_hooks[], query_hooks[],
	work_hooks[];

/*
 * The preloaded layer has a second copy of each hook, with its own `next`. An app gets that where
 * it asks the system's GL for a function, and so passes by another preloaded library's hook.
 */
extern const struct gl_hook direct_compile_hooks[], direct_egl_hooks[], direct_flush_hooks[],
	direct_glx_hooks[], direct_query_hooks[], direct_work_hooks[];

#ifdef HOOKS_ARE_DIRECT
#define HOOK_TABLE(name) direct_##name##_hooks
#else
#define HOOK_TABLE(name) name##_hooks
#endif

/* `tables` ends with NULL. Returns NULL if the name is not hooked. */
static inline const struct gl_hook *hook_find(const struct gl_hook *const *tables, const char *name)
{
	for (; name && *tables; tables++) {
		for (const struct gl_hook *hook = *tables; hook->name; hook++) {
			if (strcmp(hook->name, name) == 0)
				return hook;
		}
	}
	return NULL;
}

/* The platform defines the next three. This sets *next, for a hook that was never handed out. */
gputap_gl_function platform_find_next(const char *name, next_function *next);

/* These find the functions below the layer, for its own use. */
gputap_gl_function platform_load_for_egl(const char *name);
gputap_gl_function platform_load_for_glx(const char *name);

static inline gputap_gl_function hook_next(const char *name, next_function *next)
{
	gputap_gl_function function = atomic_load_explicit(next, memory_order_relaxed);
	return function ? function : platform_find_next(name, next);
}

#define NEXT(name) ((__typeof__(&hook_##name))hook_next(#name, &next_##name))

#define HOOK_NEXT(name, ...) static next_function next_##name;
#define HOOK_ENTRY(name, ...) { #name, (gputap_gl_function)hook_##name, &next_##name },

/* A preloaded layer also takes the functions' names, for apps that are linked with GL. */
#ifdef LAYER_IS_PRELOADED
#define HOOK_EXPORT(name, ...) \
	EXPORT __typeof__(hook_##name)(name) __attribute__((alias("hook_" #name)));
#else
#define HOOK_EXPORT(name, ...)
#endif

#endif
