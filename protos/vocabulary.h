/*
 * What gputap's own track events are called. The encoder writes them and the reader looks for
 * them. Each event has one category; annotations are integers or strings, and may be absent.
 */
#ifndef PROTOS_VOCABULARY_H
#define PROTOS_VOCABULARY_H

/*
 * An instant at the start, named "Recording": format (1), version, host, kernel, period_ns,
 * counters (the selection as it was typed), app (the package of --app).
 */
#define CATEGORY_RECORDING "gputap.recording"
#define TRACE_FORMAT_VERSION 1

/*
 * An instant per GPU, named after it: gpu_id, driver, bus_id. The GpuInfo packet repeats the names
 * for viewers, with " #ID" after those that several GPUs share.
 */
#define CATEGORY_GPU "gputap.gpu"

/* An instant per source that is off, named after it: gpu_id, reason, fix. */
#define CATEGORY_OBSTACLE "gputap.obstacle"

/*
 * Instants about the command of `record -- COMMAND`, named after its program. The first has no
 * annotation. Then there is one with pid for each process in the trace that is the command or
 * descends from it. The last has exit_status or signal, unless gputap itself ended the command.
 */
#define CATEGORY_COMMAND "gputap.command"

/* An instant for each app whose frames are not in the trace, named by the reason: pid. */
#define CATEGORY_APP_REFUSED "gputap.app_refused"

/*
 * An instant at every write, with totals so far: ticks, missed_ticks, dropped, cpu_ns. The last
 * one of a recording that ended in order also has finished (1).
 */
#define CATEGORY_COST "gputap.cost"

/*
 * A slice for as long as a source lacks readings, named by the reason: gpu_id, source. It has
 * frequency (1) or memory (1) if that device track is among what is missing, since those two hold
 * their last value. A slice that never ends lasts to the end of the trace. A source that is not a
 * GPU's has no gpu_id.
 */
#define CATEGORY_GAP "gputap.gap"

/* With this reason the clock and the busy time are known to be 0, and only the rest is missing. */
#define GAP_REASON_ASLEEP "the GPU is asleep"
#define GAP_REASON_IMPOSSIBLE "the device gave an impossible value"

/*
 * Through traced, a missing GPU counter value may not be NaN. It is this double instead, which is 0
 * to viewers and to Android's CTS, and which no measurement gives. The CTS allows only the first
 * and last of a run of zeros, so the samples between at which zeros turn to gaps, or back, are in
 * GpuCounterEvent.gputap_counters. Only our reader sees those, and takes them as any other.
 */
#define GAP_AS_ZERO (-0.0)

/*
 * Instants named by the user, or by the rule that fired. The trigger of a frame that is overdue has
 * unfinished_pid, which is the app's.
 */
#define CATEGORY_MARK "gputap.mark"
#define CATEGORY_TRIGGER "gputap.trigger"

/* An instant with one of the names below: gpu_id, unless it concerns the whole system. */
#define CATEGORY_DEVICE "gputap.device"
#define DEVICE_ADDED "GPU added"
#define DEVICE_REMOVED "GPU removed"
#define DEVICE_RESET "GPU reset"
#define DEVICE_RESUMED "System resumed"

/*
 * A slice over the CPU side of a frame, or of a GL timer's pass, on a track whose parent is the
 * process's track. Its beginning has cpu_ns, gpu_ns, interval_ns, discarded (1) and no_gpu_reason.
 * A frame's may also have:
 *
 *	frame          its number in its stream, from 1
 *	tid            the thread that ended it
 *	thread_cpu_ns  that thread's CPU time during interval_ns
 *	compile_ns     the time that went to shaders and pipelines, if any did
 *	device_lost    (1) the app's driver reported that
 *
 * A context's first frame has no cpu_ns, and its slice no length.
 *
 * Each stream of frames has a track of its own, so the track's uuid is the stream's identity. Its
 * descriptor has gputap_stream: an id that is unique in the process, the api (gl, vulkan or
 * display), and the renderer and driver where those are known. It may come again, and the latest
 * holds. A track without one, as in older traces, is GL's.
 */
#define CATEGORY_FRAME "gputap.frame"
#define CATEGORY_PASS "gputap.pass"

/*
 * A Vulkan submission, render pass or dispatch is a GpuRenderStageEvent, and no slice.
 *
 *	timestamp      where it began on the GPU; if that is not known, when it was submitted
 *	duration       absent if unknown
 *	context        the uuid of its stream's track, which exists even if the app never presents
 *	hw_queue_iid   its queue, in a given context; the name is for viewers only
 *	stage_iid      its name, and one of the categories below
 *	submission_id  rises in a process; a pass or dispatch has that of its submission
 *	extra_data     in decimal: frame (the number of the one that it counts towards), vertices,
 *	               primitives, fragments, compute_invocations; for a submission, the tid and
 *	               cpu_ns of the call; unplaced (1) if it has a duration but not its true
 *	               timestamp; discarded (1), device_lost (1); and as text, no_gpu_reason
 *
 * Events are not in the order of time, and may overlap. The first in each write clears the
 * sequence's interned data, and stages are then numbered anew. A name is interned in the packet
 * that first needs it, perhaps under more than one id.
 */
#define STAGE_CATEGORY_SUBMISSION 0
#define STAGE_CATEGORY_PASS 1
#define STAGE_CATEGORY_DISPATCH 2

/* The same frame or pass on the GPU's side, where its start is known. For viewers only. */
#define CATEGORY_GPU_WORK "gputap.gpu_work"

/*
 * What is not a counter of a whole GPU is a counter track, with the counter's key in gputap_key.
 * Unlike a GPU counter's, its value covers the time after its timestamp. NaN is a gap. The track's
 * parent says whose it is: a thread's track, a process's track, or none for the whole system. The
 * descriptors of a thread and its counters come again whenever it returns or changes its name.
 *
 * The track has the counter's name, in this form if the source is a GPU's.
 */
#define PROCESS_COUNTER_FORMAT "%s (GPU %u)"

/* A counter track for each stream that repeats each frame's gpu_ns, in ms. For viewers only. */
#define FRAME_TIME_COUNTER "GPU time per frame"

#endif
