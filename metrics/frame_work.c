#include "metrics/frame_work.h"

const struct frame_amount_info frame_amounts[AMOUNT_COUNT] = {
	[AMOUNT_CYCLES] = { "cycles", "cycles", "", ROLE_ACTIVE_CYCLES },
	[AMOUNT_VERTICES] = { "vertices", "vertices", "", ROLE_VERTICES },
	[AMOUNT_PRIMITIVES] = { "primitives", "primitives", "", ROLE_PRIMITIVES },
	[AMOUNT_FRAGMENTS] = { "fragments", "fragments", "", ROLE_FRAGMENTS },
	[AMOUNT_OVERDRAW] = { "overdraw", "overdraw", "", ROLE_OVERDRAW },
	[AMOUNT_READ_BYTES] = { "read_bytes", "memory reads", "B", ROLE_READ_BANDWIDTH },
	[AMOUNT_WRITTEN_BYTES] = { "written_bytes", "memory writes", "B", ROLE_WRITE_BANDWIDTH },
};
