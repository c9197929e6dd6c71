#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Beside EXIT_SUCCESS and EXIT_FAILURE: the program was called wrongly. */
#define EXIT_USAGE 2

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* These exit when memory runs out, so code loaded into an app must not call them. */
_Noreturn void exit_out_of_memory(void);
void *or_exit(void *memory) __attribute__((returns_nonnull)); /* for what a library allocates */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* snprintf for names and messages, where cutting a long one short is the right result. */
void format_into(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Whether the name matches one of the globs, whatever its case. The list ends with NULL. */
bool matches_any_glob(const char *name, const char *const *globs);

/* Closes *fd unless it is negative, and sets it to -1. */
void close_fd(int *fd);

/* Returns 0 once everything is written, or a negative errno. */
int write_all(int fd, const void *data, size_t size);

/* Likewise writes the whole of a file, wherever its descriptor stands. */
int copy_file(int from_fd, int to_fd);

#endif
