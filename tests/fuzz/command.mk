# These run parts of the command, which no library holds.
COMMAND_PARTS := $(addprefix $(BUILD)/tests/,bench/join fuzz/fuzz_join fuzz/fuzz_capture)
$(COMMAND_PARTS): LDLIBS += $(RECORDER) $(BASE) $(RECORDER_LIBS)
$(BUILD)/tests/bench/join: $(call objects,cli/adb/join.c cli/destination.c)
$(BUILD)/tests/fuzz/fuzz_join: $(call objects,cli/adb/join.c)
$(BUILD)/tests/fuzz/fuzz_capture: $(call objects,cli/capture/redact.c)
