# Everything is built under build/. The README lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3 -B
PYTEST ?= $(PYTHON) -m pytest

WARNINGS := -Wall -Wextra -Wconversion -Werror
ALL_CPPFLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -isystem $(BUILD)/generated \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libdrm)) $(CPPFLAGS)
ALL_CFLAGS = -pthread -fPIC -ffunction-sections -fdata-sections $(CFLAGS)
ALL_LDFLAGS = -Wl,--gc-sections,--as-needed $(LDFLAGS)
RECORDER_LIBS := -lprotobuf-c -ldrm -ldl
OFFLINE_LIBS := -ljson-c -lzstd -lisal -lm
SCREEN_LIBS := -lncursesw -ltinfo
# Static, since the shared library would load libxml2 and ICU at each start of gputap.
ARCHIVE_LIBS ?= -l:libarchive.a -lz

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LINK = mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.o %.a,$^)

PROTO_SOURCES := $(patsubst %.proto,$(BUILD)/generated/%.pb-c.c,$(wildcard protos/*.proto))
BASE_OBJECTS := $(call objects,$(wildcard base/*.c protos/*.c)) $(PROTO_SOURCES:.c=.o)
RECORDER_SOURCES := $(filter-out daemon/main.c probes/app/%, \
	$(wildcard probes/*.c probes/*/*.c probes/system/*/*.c daemon/*.c daemon/*/*.c))
OFFLINE_SOURCES := $(wildcard metrics/*.c metrics/*/*.c)
CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c)

BASE := $(BUILD)/libbase.a
RECORDER := $(BUILD)/librecorder.a
OFFLINE := $(BUILD)/liboffline.a

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/gputap $(BUILD)/gputapd

$(BUILD)/gputapd: $(call objects,daemon/main.c) $(RECORDER) $(BASE)
	$(LINK) $(RECORDER_LIBS)

$(BUILD)/gputap: $(call objects,$(CLI_SOURCES)) $(OFFLINE) $(RECORDER) $(BASE)
	$(LINK) $(RECORDER_LIBS) $(ARCHIVE_LIBS) $(OFFLINE_LIBS) $(SCREEN_LIBS)

$(BASE): $(BASE_OBJECTS)
$(RECORDER): $(call objects,$(RECORDER_SOURCES))
$(OFFLINE): $(call objects,$(OFFLINE_SOURCES))
$(BUILD)/%.a:
	@mkdir -p $(@D) && $(RM) $@
	$(AR) qcs $@ $^

# -MD, since the generated headers are system headers to the compiler.
$(BUILD)/obj/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(WARNINGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/generated/%.pb-c.o: $(BUILD)/generated/%.pb-c.c $(PROTO_SOURCES)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc --c_out=$(BUILD)/generated --python_out=$(BUILD)/generated $<

clean:
	$(RM) -r $(BUILD)

# A folder with products of its own keeps their rules beside them.
include $(sort $(wildcard */*.mk */*/*.mk probes/app/*/*.mk))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
