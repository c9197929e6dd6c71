/* Makes a function's parameters, or the arguments that pass them on, from a count and types. */
#ifndef PROBES_APP_SIGNATURE_H
#define PROBES_APP_SIGNATURE_H

#define PARAMETERS(count, ...) EACH_##count(AS_PARAMETER, __VA_ARGS__)
#define ARGUMENTS(count, ...) EACH_##count(AS_ARGUMENT, __VA_ARGS__)
#define FIRST_ARGUMENT(...) APPLY(FIRST_OF, ARGUMENTS(__VA_ARGS__), )

#define APPLY(macro, ...) macro(__VA_ARGS__)
#define FIRST_OF(first, ...) first
#define AS_PARAMETER(type, name) type name
#define AS_ARGUMENT(type, name) name

#define EACH_1(as, type) as(type, a)
#define EACH_2(as, type, ...) as(type, b), EACH_1(as, __VA_ARGS__)
#define EACH_3(as, type, ...) as(type, c), EACH_2(as, __VA_ARGS__)
#define EACH_4(as, type, ...) as(type, d), EACH_3(as, __VA_ARGS__)
#define EACH_5(as, type, ...) as(type, e), EACH_4(as, __VA_ARGS__)
#define EACH_6(as, type, ...) as(type, f), EACH_5(as, __VA_ARGS__)
#define EACH_7(as, type, ...) as(type, g), EACH_6(as, __VA_ARGS__)
#define EACH_8(as, type, ...) as(type, h), EACH_7(as, __VA_ARGS__)
#define EACH_9(as, type, ...) as(type, i), EACH_8(as, __VA_ARGS__)
#define EACH_10(as, type, ...) as(type, j), EACH_9(as, __VA_ARGS__)
#define EACH_11(as, type, ...) as(type, k), EACH_10(as, __VA_ARGS__)
#define EACH_12(as, type, ...) as(type, l), EACH_11(as, __VA_ARGS__)

#endif
