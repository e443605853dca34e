// Filling in a caller's ts_error.
#include "base/error.h"

#include <stdio.h>
#include <string.h>

void ts_write_error(ts_error *error, const char *format, va_list arguments) {
  if (!error) return;
  char *text = error->message;
  // The build compiles this file twice, and clang-tidy misses va_start the second time.
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
  (void)vsnprintf(text, sizeof error->message, format, arguments);
  size_t length = strlen(text);
  while (length && (text[length - 1] == '\n' || text[length - 1] == ' ')) text[--length] = '\0';
  for (; *text; text++) {
    if (*text == '\n' || *text == '\r') *text = ' ';
  }
}

ts_status ts_fail(ts_error *error, ts_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  ts_write_error(error, format, arguments);
  va_end(arguments);
  return status;
}
