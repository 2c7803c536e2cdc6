/* The layer's ledger and the reader of its table, against a model that is only a list. */
#include "opencl-layer/ledger.h"
#include "opencl/private.h"
#include "properties.h"

enum { HANDLES = 24, STEPS = 200, BUFFER = 0x10f0 };

typedef struct {
  uint64_t serial, size; /* the serial is 0 if the handle has no record */
  unsigned references, parent;
} Object;

typedef struct {
  OpenclTable table;
  Ledger ledger;
  Object model[HANDLES + 1];
} World;

static Absence read_world(const void *source, uint64_t address, void *buffer, size_t size) {
  const World *world = source;
  Bytes parts[] = {
      bytes_of(&world->table, sizeof world->table),
      bytes_of(world->ledger.records, HANDLES * sizeof(OpenclRecord)),
  };
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    Bytes bytes = bytes_slice(parts[i], address - (uintptr_t)parts[i].data, size);
    if (!bytes.data || bytes.size != size) continue;
    memcpy(buffer, bytes.data, size);
    return PRESENT;
  }
  return ABSENT_UNMAPPED;
}

static Absence read_table(const World *world, GArray *records) {
  OpenclTable table;
  return opencl_table_read((MemoryReader){world, read_world, LITTLE_64}, (uintptr_t)&world->table,
                           &table, records);
}

static unsigned count_live(const World *world) {
  unsigned count = 0;
  for (unsigned handle = 1; handle <= HANDLES; handle++) count += world->model[handle].serial != 0;
  return count;
}

static void collect_garbage(World *world, unsigned handle) {
  for (unsigned other = 1; other <= HANDLES; other++)
    if (world->model[other].parent == handle) return;
  if (!handle || world->model[handle].references) return;
  unsigned parent = world->model[handle].parent;
  world->model[handle] = (Object){0};
  collect_garbage(world, parent);
}

static void take_step(World *world, GRand *random) {
  unsigned handle = g_rand_int_range(random, 1, HANDLES + 1);
  Object *object = &world->model[handle];
  if (!object->serial) {
    unsigned parent = g_rand_int_range(random, 1, HANDLES + 1);
    if (!world->model[parent].serial || g_rand_boolean(random)) parent = 0;
    OpenclRecord record = {handle,           .size = random_word(random),
                           .parent = parent, .type = BUFFER,
                           .tid = 1,         .frame_count = 1};
    uint64_t dropped = world->table.dropped;
    bool fits = count_live(world) < world->table.capacity;
    ledger_add(&world->ledger, &record);
    g_assert_cmpuint(world->table.dropped, ==, dropped + !fits);
    if (fits) *object = (Object){world->table.created, record.size, 1, parent};
  } else if (g_rand_int_range(random, 0, 4) == 0) {
    ledger_retain(&world->ledger, handle);
    object->references++;
  } else if (object->references) {
    /* A release that arrives late is for an earlier object with this handle. */
    ledger_release(&world->ledger, handle, object->serial - 1);
    ledger_release(&world->ledger, handle, ledger_serial(&world->ledger, handle));
    object->references--;
    collect_garbage(world, handle);
  }
}

static void table_agrees_with_the_model(GRand *random) {
  World world = {0};
  ledger_open(&world.ledger, &world.table, g_rand_int_range(random, 1, HANDLES + 1));
  for (unsigned step = 0; step < STEPS; step++) {
    take_step(&world, random);
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(OpenclRecord));
    g_assert_cmpint(read_table(&world, records), ==, PRESENT);
    g_assert_cmpuint(records->len, ==, count_live(&world));
    for (guint i = 0; i < records->len; i++) {
      const OpenclRecord *record = &g_array_index(records, OpenclRecord, i);
      Object read = {record->serial, record->size, record->references, record->parent};
      g_assert_cmpmem(&read, sizeof read, &world.model[record->handle], sizeof read);
    }
  }
  ledger_close(&world.ledger);
}

static void reused_handle_replaces_its_record(GRand *random) {
  World world = {0};
  ledger_open(&world.ledger, &world.table, HANDLES);
  OpenclRecord record = {random_word(random) | 1, .tid = 1, .frame_count = 1};
  ledger_add(&world.ledger, &record);
  uint64_t released = ledger_serial(&world.ledger, record.handle);
  ledger_add(&world.ledger, &record);
  ledger_release(&world.ledger, record.handle, released);
  g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(OpenclRecord));
  g_assert_cmpint(read_table(&world, records), ==, PRESENT);
  g_assert_cmpuint(records->len, ==, 1);
  g_assert_cmpuint(g_array_index(records, OpenclRecord, 0).serial, ==, released + 1);
  ledger_close(&world.ledger);
}

static void damage_gives_only_sound_records(GRand *random) {
  World world = {0};
  ledger_open(&world.ledger, &world.table, HANDLES);
  for (unsigned step = 0; step < STEPS; step++) take_step(&world, random);
  OpenclTable intact = world.table;
  for (int count = g_rand_int_range(random, 1, 100); count; count--)
    ((uint8_t *)world.ledger.records)[g_rand_int(random) % (HANDLES * sizeof(OpenclRecord))] ^=
        0xa5;
  ((uint8_t *)&world.table)[g_rand_int(random) % sizeof world.table] ^= g_rand_int(random);
  g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(OpenclRecord));
  read_table(&world, records);
  g_assert_cmpuint(records->len, <=, HANDLES);
  for (guint i = 0; i < records->len; i++)
    g_assert_cmpuint(g_array_index(records, OpenclRecord, i).frame_count - 1, <, OPENCL_MAX_FRAMES);
  world.table = intact;
  ledger_close(&world.ledger);
}

void add_opencl_table_properties(void) {
  add_property("/opencl/table-agrees-with-model", table_agrees_with_the_model, ROUNDS / 10);
  add_property("/opencl/reused-handle", reused_handle_replaces_its_record, ROUNDS / 10);
  add_property("/opencl/damaged-table", damage_gives_only_sound_records, ROUNDS);
}
