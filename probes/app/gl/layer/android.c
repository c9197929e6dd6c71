/* How an Android app gets the hooks: the GLES layer loader offers each function by name. */
#include "probes/app/gl/layer/hooks.h"

typedef void *(*next_layer_lookup)(void *layer_id, const char *name);

static const struct gl_hook *const tables[] = { compile_hooks, egl_hooks,  flush_hooks,
						query_hooks,   work_hooks, NULL };

static void *our_id;
static next_layer_lookup look_up_below;

EXPORT void AndroidGLESLayer_Initialize(void *layer_id, next_layer_lookup look_up)
{
	our_id = layer_id;
	look_up_below = look_up;
}

EXPORT gputap_gl_function AndroidGLESLayer_GetProcAddress(const char *name, gputap_gl_function next)
{
	const struct gl_hook *hook = next ? hook_find(tables, name) : NULL;
	if (!hook)
		return next;
	/* A second offer may be of something that leads back to the hook. */
	atomic_compare_exchange_strong(hook->next, &(gputap_gl_function){ NULL }, next);
	return hook->function;
}

gputap_gl_function platform_load_for_egl(const char *name)
{
	/* For an extension, the loader's answer has been through the layers, this one too. */
	gputap_gl_function function = (gputap_gl_function)look_up_below(our_id, name);
	const struct gl_hook *hook = hook_find(tables, name);
	return hook && function == hook->function ? *hook->next : function;
}

/* Not reached: here a hook is only ever handed out together with what follows it. */
gputap_gl_function platform_find_next(const char *name, next_function *next)
{
	*next = platform_load_for_egl(name);
	return *next;
}
