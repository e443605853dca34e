// The derived fields that a step can leave unwritten, after ts_batch_set_outputs.
//
// The others are written in every step, because later stages or queries read them back. A stage
// that reads one of these must be listed in fields_read_back, in outputs.c.
#ifndef TS_ENGINE_OUTPUTS_H
#define TS_ENGINE_OUTPUTS_H

#include "models/tables.h"

// clang-format off
#define TS_SKIPPABLE_FIELDS(X) \
  X(xmat) X(geom_xpos) X(geom_xmat) X(site_xpos) X(site_xmat) X(cvel) X(M) X(qfrc_bias) \
  X(qfrc_passive) X(actuator_length) X(actuator_velocity) X(actuator_force) X(qfrc_actuator) \
  X(qacc_smooth) X(qfrc_constraint) X(qacc) X(sensordata) X(energy)
// clang-format on

#define TS_DECLARE_OUTPUT(name) TS_OUTPUT_##name,
enum { TS_SKIPPABLE_FIELDS(TS_DECLARE_OUTPUT) TS_NOUTPUT };

// A field's bit in ts_tables.skipped_outputs.
#define TS_OUTPUT_BIT(name) (1 << TS_OUTPUT_##name)

#define TS_WRITES(m, name) (!((m)->skipped_outputs & TS_OUTPUT_BIT(name)))

#endif
