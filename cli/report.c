// What a command prints on standard output: one object, as JSON or as aligned text.
#include "cli/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/host_field.h"
#include "cli/message.h"

enum { NAME_WIDTH = 20, CELL_SIZE = 32, MAX_COLUMNS = 16 };

static void *allocate_bytes(size_t size) { return allocate(size, 1); }

cJSON *report_create(void) {
  cJSON_InitHooks(&(cJSON_Hooks){allocate_bytes, free});  // so that no addition fails unseen
  return cJSON_CreateObject();
}

cJSON *report_begin(const simulation *sim) {
  cJSON *report = report_create();
  cJSON_AddStringToObject(report, "scene", sim->options->scene);
  cJSON_AddStringToObject(report, "backend", sim->backend == TS_CUDA ? "cuda" : "cpu");
  cJSON_AddStringToObject(report, "device", ts_batch_device_name(sim->batch));
  cJSON_AddStringToObject(report, "mode", sim->options->mode == TS_FAST ? "fast" : "deterministic");
  cJSON_AddNumberToObject(report, "worlds", (double)ts_batch_fact(sim->batch, "worlds"));
  return report;
}

cJSON *report_measure(double value) {
  char text[CELL_SIZE];
  snprintf(text, sizeof text, "%.4g", value);
  return cJSON_CreateNumber(strtod(text, NULL));
}

uint64_t report_hash_of(const void *data, size_t bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
  return hash;
}

void report_add_hash(cJSON *report, const char *name, uint64_t hash) {
  char text[17];
  snprintf(text, sizeof text, "%016" PRIx64, hash);
  cJSON_AddStringToObject(report, name, text);
}

void report_add_measure(cJSON *report, const char *name, double value) {
  cJSON_AddItemToObject(report, name, report_measure(value));
}

static int largest(ts_batch *batch, const char *name) {
  const ts_field field = host_field_read(batch, name);
  const int32_t *values = field.data;
  int most = 0;
  for (int world = 0; world < field.worlds; world++)
    if (values[world] > most) most = values[world];
  free(field.data);
  return most;
}

int report_add_flagged(cJSON *report, ts_batch *batch, uint64_t first_world) {
  static const struct {
    int32_t bits;
    const char *meaning, *capacity, *needed;
  } causes[] = {
      {TS_FLAG_NOT_FINITE, "met NaN, infinity or a runaway value", NULL, NULL},
      {TS_FLAG_CONTACTS_FULL, "had too many contacts", "nconmax", "nconmax_needed"},
      {TS_FLAG_ROWS_FULL, "had too many constraint rows", "njmax", "njmax_needed"},
      {TS_FLAG_SOLVE_FAILED,
       "had a solve that rounding spoilt; try --set precision=double, or look for jammed parts",
       NULL, NULL},
  };
  const ts_field field = host_field_read(batch, "status");
  const int32_t *status = field.data;
  for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
    int count = 0, first = 0;
    for (int world = 0; world < field.worlds; world++)
      if ((status[world] & causes[i].bits) && count++ == 0) first = world;
    if (!count) continue;
    char remedy[80] = "";
    if (causes[i].capacity)
      snprintf(remedy, sizeof remedy, "; this run needed --set %s=%d or more", causes[i].capacity,
               largest(batch, causes[i].needed));
    say("%d of %d worlds (first: world %" PRIu64 ") %s%s", count, field.worlds,
        first_world + (uint64_t)first, causes[i].meaning, remedy);
  }
  int flagged = 0;
  for (int world = 0; world < field.worlds; world++) flagged += status[world] != 0;
  free(field.data);
  cJSON_AddNumberToObject(report, "flagged_worlds", flagged);
  return flagged;
}

// ---- Text ----

static const char *cell_text(const cJSON *item, char text[CELL_SIZE]) {
  if (cJSON_IsString(item)) return item->valuestring;
  if (cJSON_IsBool(item)) return cJSON_IsTrue(item) ? "yes" : "NO";
  if (!cJSON_IsNumber(item)) return "-";
  const double value = item->valuedouble;
  snprintf(text, CELL_SIZE, value == floor(value) && fabs(value) < 1e18 ? "%.0f" : "%.4g", value);
  return text;
}

// Prints a row's values, or its keys as the heading.
static void print_row(const cJSON *row, const int *widths, bool heading) {
  char text[CELL_SIZE];
  int column = 0;
  for (const cJSON *cell = row->child; cell && column < MAX_COLUMNS; cell = cell->next, column++)
    printf("  %-*s", cell->next ? widths[column] : 0,
           heading ? cell->string : cell_text(cell, text));
  printf("\n");
}

static void print_table(const cJSON *first_row) {
  int widths[MAX_COLUMNS] = {0};
  char text[CELL_SIZE];
  for (const cJSON *row = first_row; row; row = row->next) {
    int column = 0;
    for (const cJSON *cell = row->child; cell && column < MAX_COLUMNS;
         cell = cell->next, column++) {
      const int key = (int)strlen(cell->string), value = (int)strlen(cell_text(cell, text));
      if (key > widths[column]) widths[column] = key;
      if (value > widths[column]) widths[column] = value;
    }
  }
  print_row(first_row, widths, true);
  for (const cJSON *row = first_row; row; row = row->next) print_row(row, widths, false);
}

// Prints a name, then a value or a list of them.
static void print_line(const cJSON *item, int indent) {
  char text[CELL_SIZE];
  printf("%*s%-*s", indent, "", NAME_WIDTH - indent, item->string);
  if (!cJSON_IsArray(item)) printf(" %s", cell_text(item, text));
  for (const cJSON *value = item->child; value; value = value->next)
    printf(" %s", cell_text(value, text));
  printf("\n");
}

static void print_text(const cJSON *report) {
  bool after_section = false;
  for (const cJSON *item = report->child; item; item = item->next) {
    const bool table = cJSON_IsArray(item) && item->child && cJSON_IsObject(item->child);
    const bool section = table || cJSON_IsObject(item);
    if (section || after_section) printf("\n");
    after_section = section;
    if (!section) {
      print_line(item, 0);
      continue;
    }
    printf("%s\n", item->string);
    if (table) print_table(item->child);
    for (const cJSON *line = item->child; line && !table; line = line->next) print_line(line, 2);
  }
}

void report_print(cJSON *report, bool json) {
  if (json) {
    char *text = cJSON_PrintUnformatted(report);
    if (!text) quit("the report is too large to print");
    puts(text);
    cJSON_free(text);
  } else {
    print_text(report);
  }
  cJSON_Delete(report);
}
