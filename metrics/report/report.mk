# The assembler includes the page's files, so the compiler does not list them.
$(BUILD)/obj/metrics/report/report.o: $(wildcard metrics/report/page/*)
