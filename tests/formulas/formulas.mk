# The linker hands the probes' calls of these two functions to try_formulas.c.
test-programs: $(BUILD)/tests/formulas/try_formulas

$(BUILD)/tests/formulas/try_formulas: $(BUILD)/obj/tests/formulas/try_formulas.o $(RECORDER) $(BASE)
	$(LINK) -Wl,--wrap=source_add_counters,--wrap=source_define $(RECORDER_LIBS) $(LDLIBS)
