test-programs: $(BUILD)/tests/formulas/try_formulas $(BUILD)/tests/formulas/list_system

# The linker hands the probes' calls of these functions to the program.
WRAPS_try_formulas := --wrap=source_add_counters,--wrap=source_define
WRAPS_list_system := --wrap=dumpsys_is_open

$(BUILD)/tests/formulas/%: $(BUILD)/obj/tests/formulas/%.o $(RECORDER) $(BASE)
	$(LINK) -Wl,$(WRAPS_$*) $(RECORDER_LIBS) $(LDLIBS)
