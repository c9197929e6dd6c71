/* The entry point of a program on Android, which would otherwise come from the NDK. */
#include <stddef.h>

#include "probes/app/bionic.h"

int main(int argc, char **argv);

/* bionic keeps eight words before a program's thread-local data, and needs that aligned so. */
__attribute__((used, retain)) static _Thread_local _Alignas(8 * sizeof(void *)) char alignment = 1;

/* bionic takes three arrays of constructors and destructors, and their lengths. We have none. */
__attribute__((used)) static void start_with_stack(void *stack)
{
	static const void *const no_arrays[6];
	__libc_init(stack, NULL, main, no_arrays);
}

#if defined(__aarch64__)
#define PASS_STACK "mov x0, sp; bl start_with_stack"
#elif defined(__arm__)
#define PASS_STACK "mov r0, sp; bl start_with_stack"
#else
#define PASS_STACK "mov %rsp, %rdi; and $-16, %rsp; call start_with_stack"
#endif

__asm__(".text; .balign 4; .globl _start; .type _start, %function; _start: " PASS_STACK);
