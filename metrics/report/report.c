#include "metrics/report/report.h"

#include <string.h>

#include "metrics/report/document.h"

/* The files of page/, as text. */
#define PAGE(file) ".incbin \"metrics/report/page/" file "\"\n"
#define EMBED(symbol, files) \
	extern const char(symbol)[]; \
	__asm__(".pushsection .rodata\n.global " #symbol "\n.hidden " #symbol "\n" #symbol \
		":\n" files ".byte 0\n.popsection")

EMBED(report_html, PAGE("page.html"));
EMBED(report_style, PAGE("page.css"));
EMBED(report_script,
      PAGE("text.js") PAGE("plot.js") PAGE("track.js") PAGE("timeline.js") PAGE("input.js")
	      PAGE("sections.js") PAGE("tables.js") PAGE("main.js"));

/* Pads the bytes to whole groups. */
static void write_base64(struct array *bytes, FILE *out)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	array_add(bytes, 3 - bytes->size % 3);
	const uint8_t *next = bytes->data, *end = next + bytes->size;
	while (next < end) {
		char text[1 << 14];
		size_t length = 0;
		for (; next < end && length < sizeof(text); next += 3) {
			unsigned group = (unsigned)(next[0] << 16 | next[1] << 8 | next[2]);
			text[length++] = digits[group >> 18];
			text[length++] = digits[group >> 12 & 63];
			text[length++] = digits[group >> 6 & 63];
			text[length++] = digits[group & 63];
		}
		fwrite(text, 1, length, out);
	}
}

/* Writes the template up to a placeholder, and returns what follows it. */
static const char *write_until(const char *html, const char *placeholder, FILE *out)
{
	const char *place = strstr(html, placeholder);
	fwrite(html, 1, (size_t)(place - html), out);
	return place + strlen(placeholder);
}

void report_write(const struct run *run, FILE *out)
{
	struct array plot_bytes = { 0 };
	struct json_object *document = report_document(run, &plot_bytes);

	const char *html = write_until(report_html, "{{style}}", out);
	fputs(report_style, out);
	html = write_until(html, "{{summary}}", out);
	json_write(document, true, out);
	html = write_until(html, "{{plots}}", out);
	write_base64(&plot_bytes, out);
	html = write_until(html, "{{script}}", out);
	fputs(report_script, out);
	fputs(html, out);

	json_object_put(document);
	array_finish(&plot_bytes);
}
