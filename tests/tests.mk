# tests/unit/test_NAME.c is a cmocka program, and tests/fakes/NAME.c a library to preload.
# A rule elsewhere adds to `test-programs` whatever else the tests need.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
FAKES := $(patsubst %.c,$(BUILD)/%.so,$(wildcard tests/fakes/*.c))
TEST_SUPPORT := $(BUILD)/libsupport.a
PYTEST_FLAGS ?= -n 4
RUN_PYTEST = BUILD=$(abspath $(BUILD)) $(PYTEST) $(PYTEST_FLAGS)

.PHONY: test test-programs check check-asan check-tsan system-test lint format

test: setup
	$(MAKE) -s -j$(shell nproc) check

test-programs: all $(UNIT_TESTS) $(FAKES)

TESTS ?= tests/unit tests/e2e
check: test-programs
	$(RUN_PYTEST) $(TESTS)

# The fakes are preloaded ahead of the sanitizer's runtime. A report gives a status of its own.
check-asan:
	ASAN_OPTIONS=verify_asan_link_order=0:exitcode=99 UBSAN_OPTIONS=exitcode=99 \
	$(MAKE) BUILD=$(BUILD)/asan check \
		CFLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all'

THREADED_TESTS := tests/unit $(patsubst %,tests/e2e/test_%.py,record daemon faults flight_recorder \
	summary_long trace_folder top prometheus_file)
check-tsan:
	TSAN_OPTIONS=halt_on_error=1 $(MAKE) BUILD=$(BUILD)/tsan check TESTS='$(THREADED_TESTS)' \
		CFLAGS='-O1 -g1 -fsanitize=thread'

system-test: test-programs
	$(RUN_PYTEST) tests/system

$(TEST_SUPPORT): $(call objects,$(wildcard tests/support/*.c))

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(TEST_SUPPORT) $(OFFLINE) $(RECORDER) $(BASE)
	$(LINK) $(RECORDER_LIBS) $(OFFLINE_LIBS) -lcmocka $(LDLIBS)

$(BUILD)/tests/fakes/%.so: $(BUILD)/obj/tests/fakes/%.o $(TEST_SUPPORT) $(BASE)
	$(LINK) -shared -Wl,--exclude-libs,libbase.a -ldl -lm $(LDLIBS)

# `make lint LINT_FILES="a.c b.py"` checks only those.
LINT_FILES ?= $(shell find * .ci -name build -prune -o -type f -print)
C_FILES = $(filter %.c %.h,$(LINT_FILES))
SCRIPTS = $(shell grep -lIsE '^#!.*(/| )(ba)?sh$$' /dev/null $(LINT_FILES))
# The page's scripts share one scope, so they are checked as one. Debian's modules are named
# for a node that is not Debian's.
ESLINT := NODE_PATH=/usr/share/nodejs eslint -c metrics/report/eslint.json -f unix --stdin
when = $(if $(strip $(2)),$(1) $(2))

lint: $(patsubst %.c,tidy/%.c,$(filter %.c,$(C_FILES)))
	@$(call when,clang-format --dry-run --Werror,$(C_FILES))
	@$(call when,flake8,$(filter %.py,$(LINT_FILES)))
	@$(call when,mypy --strict --cache-dir=$(BUILD)/mypy,$(filter-out tests/%,$(filter %.py,$(LINT_FILES))))
	@$(call when,shellcheck -x,$(SCRIPTS))
	@$(if $(filter %.js,$(LINT_FILES)),cat metrics/report/page/*.js | $(ESLINT))

tidy/%.c: %.c $(PROTO_SOURCES)
	@clang-tidy --quiet $< -- $(ALL_CPPFLAGS) -fno-caret-diagnostics

format:
	@$(call when,clang-format -i,$(C_FILES))

# tests/bench/bench_NAME.py prints figures; tests/bench/NAME.c is a program that one of them runs.
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
BENCH ?= $(patsubst tests/bench/bench_%.py,%,$(sort $(wildcard tests/bench/bench_*.py)))

.PHONY: bench bench-programs fuzz fuzz-programs

bench-programs: test-programs $(BENCH_PROGRAMS)

bench: bench-programs
	@for name in $(BENCH); do echo "== $$name"; \
		BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/bench/bench_$$name.py || exit; \
	done

$(BUILD)/tests/bench/%: $(BUILD)/obj/tests/bench/%.o $(TEST_SUPPORT) $(OFFLINE) $(RECORDER) $(BASE)
	$(LINK) $(RECORDER_LIBS) $(OFFLINE_LIBS) $(LDLIBS)

# tests/fuzz/fuzz_NAME.c is a libFuzzer target, and tests/fuzz/seeds/NAME its first inputs.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ:%=$(FUZZ_BUILD)/tests/fuzz/fuzz_%)

fuzz: fuzz-programs
	for name in $(FUZZ); do tests/fuzz/run $(FUZZ_BUILD) $$name $(FUZZ_SECONDS) || exit; done

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(TEST_SUPPORT) $(OFFLINE) $(RECORDER) $(BASE)
	$(LINK) -fsanitize=fuzzer $(RECORDER_LIBS) $(OFFLINE_LIBS) $(LDLIBS)

.PHONY: soak
soak: test-programs
	BUILD=$(abspath $(BUILD)) $(PYTHON) tests/soak.py
