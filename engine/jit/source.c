// Writing the source of a specialised kernel, and choosing its compiler flags.
#include "engine/jit/source.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static void define(FILE *out, const char *name, int value) {
  (void)fprintf(out, "#define %s %d\n", name, value);
}

static void define_list(FILE *out, const char *name, const int *values, int count) {
  (void)fprintf(out, "#define %s", name);
  for (int i = 0; i < count; i++) (void)fprintf(out, "%c%d", i ? ',' : ' ', values[i]);
  (void)fputc('\n', out);
}

// The macros that models/baked.h reads.
static void bake(FILE *out, const ts_tables *m) {
#define SIZE(name) define(out, "TS_BAKED_size_" #name, m->name);
#define OPTION(name) define(out, "TS_BAKED_opt_" #name, m->opt.name);
#define RULE(name, major, minor) define(out, "TS_BAKED_rule_" #name, m->rule.name);
#define PLAN(name) define(out, "TS_BAKED_plan_" #name, m->plan.name);
#define OFFSET(type, name, count, first, last) PLAN(name)
#define LIST(name) define_list(out, "TS_BAKED_" #name, m->name, COUNT(m->name));
  // clang-format off
  TS_COPIED_SIZES(SIZE) TS_BUILT_SIZES(SIZE) SIZE(features) SIZE(most_contact_rows)
  SIZE(skipped_outputs) SIZE(added_outputs)
  TS_SWITCHES(OPTION) OPTION(energy) OPTION(noslip_iterations) OPTION(fricmix) TS_RULES(RULE)
  TS_LOCALS(OFFSET) TS_PLAN_SIZES(PLAN)
  LIST(pair_type_adr) LIST(sensor_group_adr) LIST(stride)
  define(out, "TS_BAKED", 1);
  // clang-format on
}

char *ts_kernel_source(const ts_tables *m, const int *tile_pattern, const ts_batch_options *o,
                       ts_kernel_shape shape) {
  char *text = NULL;
  size_t bytes;
  FILE *out = open_memstream(&text, &bytes);
  if (!out) return NULL;
  bake(out, m);
  define(out, "TS_FEATURES", m->features);
  if (m->ntile == 1) define(out, "TS_ONLY_TILE", m->nv);
  if (m->ntile == 2 && shape.lanes == 32) {
    define_list(out, "TS_TWO_TILES", tile_pattern, ts_pattern_size(2));
  }
  define(out, "TS_GIVEN_CONTACTS", o->given_contacts != 0);
  define(out, "TS_WITH_FUSION", TS_WITH_FUSION);
  define(out, "TS_WITH_UPDATES", TS_WITH_UPDATES);
  define(out, "TS_KERNEL_KIND", (int)shape.kind);
  define(out, "TS_TEAM_LANES", shape.lanes);
  define(out, "TS_REGISTERS", shape.registers);
  define(out, "TS_OFF_CHIP", shape.off_chip);
  (void)fprintf(out, "#define TS_KERNEL_NAME ts_run_%s\n", ts_kernel_name(shape));
  (void)fputs("#include \"engine/cuda/step_kernel.h\"\n", out);
  if (fclose(out) == 0) return text;
  free(text);
  return NULL;
}

ts_compilation *ts_kernel_compile(const char *source, ts_kernel_shape shape, ts_mode mode, int arch,
                                  const char *extra_flag) {
  char target[32];
  (void)snprintf(target, sizeof target, "-arch=sm_%d", arch);
  const char *flags[16] = {target, "-std=c++17", "-default-device"}, **next = flags + 3;
  if (mode == TS_FAST) {
    *next++ = "--use_fast_math";
    *next++ = "-DTS_FAST_MATH";
  } else {
    *next++ = "--fmad=false";
    *next++ = "--ftz=false";
    *next++ = "--prec-div=true";
    *next++ = "--prec-sqrt=true";
  }
  if (shape.kind == TS_KERNEL_FORCES) *next++ = "-Xptxas=-dscm=cs";  // streaming stores for fields
  if (getenv("TILESTEP_LINE_INFO")) *next++ = "-lineinfo";           // for a profiler
  *next = extra_flag;
  return ts_compile_begin(source, flags);
}
