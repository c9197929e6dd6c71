/*
 * The floor for recording a Mali through kinstr_prfcnt: the same calls at the same periods, and
 * nothing else. Run it in the fake's root folder.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"

#define SYSFS "sys/class/misc/mali0/device/"
#define PERIOD_NS NS_PER_MS
#define TICKS_PER_GOVERNOR_READ 10

static int require(long result)
{
	if (result < 0)
		exit(1);
	return (int)result;
}

static int open_reader(void)
{
	/* Manual mode, then every counter of each of the four blocks, then the end. */
	uint64_t items[6][4] = { { 0x1000 } };
	for (uint64_t block = 0; block < 4; block++)
		memcpy(items[1 + block], (uint64_t[]){ 0x1001, block, UINT64_MAX, UINT64_MAX }, 32);
	uint64_t setup[] = { UINT64_C(32) << 32 | 6, (uintptr_t)items }, start[2] = { 1 };
	int device = require(open("dev/mali0", O_RDONLY));
	int reader = require(ioctl(device, 0xc0108039, setup));
	require(ioctl(reader, 0x4010bf00, start));
	return reader;
}

int main(void)
{
	int reader = open_reader();
	int clock = require(open(SYSFS "cur_freq", O_RDONLY));
	int load = require(open(SYSFS "utilization", O_RDONLY));
	int timer = require(timerfd_create(CLOCK_BOOTTIME, 0));
	struct itimerspec times = { timespec_from_ns(PERIOD_NS), timespec_from_ns(PERIOD_NS) };
	require(timerfd_settime(timer, 0, &times, NULL));

	for (int64_t tick = 0;; tick++) {
		uint64_t expirations, sample_now[2] = { 3 }, access[2];
		char text[4096];
		require(read(timer, &expirations, sizeof(expirations)));
		require(ioctl(reader, 0x4010bf00, sample_now));
		require(ioctl(reader, 0x8010bf01, access));
		require(ioctl(reader, 0x4010bf10, access));
		if (tick % TICKS_PER_GOVERNOR_READ == 0) {
			require(pread(clock, text, sizeof(text), 0));
			require(pread(load, text, sizeof(text), 0));
		}
	}
}
