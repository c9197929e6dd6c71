#include "cli/adb/device.h"
#include "protos/message.h"

Gputap__Capture *adb_capture(const struct call *call, struct problem *problem)
{
	struct adb_device *device = adb_device(call, problem);
	if (!device)
		return NULL;
	if (!adb_push_program(device, "gputap", problem) ||
	    !adb_shell(device, problem, "./gputap doctor --raw-capture")) {
		adb_explain(device, problem, "cannot capture");
		return NULL;
	}
	const struct array *output = &device->output;
	Gputap__Capture *capture =
		message_unpack(&gputap__capture__descriptor, output->data, output->size);
	if (!capture)
		problem_set(problem, false, "%s: what it sent is not a capture", device->serial);
	return capture;
}
