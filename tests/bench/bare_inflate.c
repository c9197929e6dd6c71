/* Expands the gzip members on standard input with ISA-L, and does nothing with the result. */
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	static struct inflate_state state;
	static uint8_t expanded[256 << 10];
	size_t size = (size_t)lseek(STDIN_FILENO, 0, SEEK_END);
	uint8_t *next = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, STDIN_FILENO, 0);
	if (next == MAP_FAILED)
		return EXIT_FAILURE;
	for (const uint8_t *end = next + size; next < end; next = state.next_in) {
		isal_inflate_init(&state);
		state.crc_flag = ISAL_GZIP;
		state.next_in = next;
		state.avail_in = (uint32_t)(end - next);
		while (state.block_state != ISAL_BLOCK_FINISH) {
			state.next_out = expanded;
			state.avail_out = sizeof(expanded);
			if (isal_inflate(&state) != ISAL_DECOMP_OK)
				return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}
