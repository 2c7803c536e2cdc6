/* The objects of a language's runtime, as values. They have no Type: the runtime reads them. */
#pragma once

#include "coreinspect/value/container.h"
#include "coreinspect/value/format.h"

/* A hook that is asked for what the object is not gives ABSENT_INVALID. */
struct ObjectModel {
  void *state;
  /* ABSENT_NOT_RECOGNISED unless there is a living object at the address. */
  Value (*recognise)(void *state, const Stack *stack, uint64_t address);
  Value (*module)(void *state, const Stack *stack, const char *name);
  /* What a name means in the frame with this record. False if it means nothing there. A number
   * stands for the variable at that place, where the arguments come first. */
  bool (*variable)(void *state, const Stack *stack, const void *record, const char *name,
                   Value *value);
  Value (*attribute)(Value object, const char *name);
  Value (*number)(Value object);
  Absence (*text)(Value object, size_t limit, GString *out);
  bool (*is_nothing)(Value object);
  void (*open)(Container *container, Value object);
  /* Of its class and then each base, the plain name and the qualified one; NULL if they cannot be
   * read. Objects of one class share the array. */
  char *const *(*class_names)(Value object);
  FormatResult (*format)(Value object, const FormatOptions *options, GString *out);
};

static inline bool value_is_object(Value value) {
  return value.form == VALUE_OBJECT && !value.absence;
}

/* The model must outlive the inspector's values. */
void inspector_add_object_model(Inspector *inspector, const ObjectModel *model);
const GPtrArray *inspector_object_models(const Inspector *inspector);

/* Appends what a profile says of the object, if one does. */
bool inspector_summarize(Inspector *inspector, Value object, const FormatOptions *options,
                         GString *out);

/* Which frame of a runtime names are looked up in. All zero for a native frame. */
typedef struct {
  const ObjectModel *model;
  const void *record;
} RuntimeFrame;

/* Returns false to end the visit. */
typedef bool (*FrameVisitor)(void *data, Position position, RuntimeFrame frame);

/* Visits a thread's frames in every language, outermost first, and says why some are missing. */
typedef struct {
  const void *data;
  Absence (*visit)(const void *data, const Stack *stack, FrameVisitor visitor, void *visitor_data);
} FrameHooks;

void inspector_set_frame_hooks(Inspector *inspector, FrameHooks hooks);
Absence inspector_visit_frames(Inspector *inspector, const Stack *stack, FrameVisitor visitor,
                               void *data);
