#include "lines.h"

enum { ROWS_PER_CHECKPOINT = 128, MAX_ENTRY_FIELDS = 16, MD5_SIZE = 16 };

typedef struct {
  const char *name;
  uint64_t directory;
  const uint8_t *md5; /* NULL if there is none */
} FileEntry;

typedef struct {
  Cursor program;
  uint64_t address;
  uint32_t file, line, column;
  bool ends_sequence;
} Row;

typedef struct {
  Range range;
  Row first;
} Checkpoint;

struct LineTable {
  ModuleDebug *debug;
  size_t offset_size;
  uint8_t instruction_size, line_range, opcode_base;
  int8_t line_base;
  Bytes operand_counts;
  struct {
    uint16_t address;
    int16_t line;
  } steps[UINT8_MAX + 1];      /* of each special opcode, which spares two divisions a row */
  GArray *directories, *files; /* FileEntry */
  GArray *checkpoints;
};

static uint64_t read_field(LineTable *table, Cursor *header, uint64_t form, const char **string) {
  ModuleDebug *debug = table->debug;
  ElfSection *strings = NULL;
  switch (form) {
    case DW_FORM_string: *string = cursor_string(header); return 0;
    case DW_FORM_line_strp: strings = debug->main.line_strings; break;
    case DW_FORM_strp: strings = debug->main.strings; break;
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt: strings = debug->supplement.strings; break;
    case DW_FORM_udata: return cursor_uleb(header);
    case DW_FORM_data1: return cursor_uint(header, 1);
    case DW_FORM_data2: return cursor_uint(header, 2);
    case DW_FORM_data4: return cursor_uint(header, 4);
    case DW_FORM_data8: return cursor_uint(header, 8);
    case DW_FORM_data16: return cursor_uint(header, 16);
    case DW_FORM_block: return cursor_take(header, cursor_uleb(header)).size;
    default: return cursor_take(header, UINT64_MAX).size;
  }
  *string = section_string(strings, cursor_uint(header, table->offset_size));
  return 0;
}

static void read_entries(LineTable *table, Cursor *header, GArray *entries) {
  uint64_t contents[MAX_ENTRY_FIELDS];
  uint64_t forms[MAX_ENTRY_FIELDS];
  uint64_t field_count = cursor_uint(header, 1);
  if (field_count > MAX_ENTRY_FIELDS) return;
  for (uint64_t i = 0; i < field_count; i++) {
    contents[i] = cursor_uleb(header);
    forms[i] = cursor_uleb(header);
  }
  for (uint64_t left = cursor_uleb(header); left && field_count && !header->failed; left--) {
    FileEntry entry = {0};
    for (uint64_t i = 0; i < field_count; i++) {
      const char *string = NULL;
      const uint8_t *field = header->at;
      uint64_t number = read_field(table, header, forms[i], &string);
      /* Assemblers write zeros for a file that was given none. */
      if (contents[i] == DW_LNCT_MD5 && forms[i] == DW_FORM_data16 && number) entry.md5 = field;
      if (contents[i] == DW_LNCT_path) entry.name = string;
      if (contents[i] == DW_LNCT_directory_index) entry.directory = number;
    }
    g_array_append_val(entries, entry);
  }
}

/* Before DWARF 5, both lists count from 1. */
static void read_old_entries(Cursor *header, GArray *entries, bool are_files) {
  for (FileEntry entry = {0}; !entry.name || *entry.name; entry.name = cursor_string(header)) {
    if (entry.name && are_files) {
      entry.directory = cursor_uleb(header);
      cursor_uleb(header);
      cursor_uleb(header);
    }
    g_array_append_val(entries, entry);
  }
}

/* Returns the line program. */
static Cursor read_header(LineTable *table, uint64_t offset) {
  Cursor program = section_contribution(table->debug->main.lines, offset, &table->offset_size);
  if (elf_file_has_hole(table->debug->main.elf, bytes_of(program.at, program.left)))
    return (Cursor){0};
  uint64_t version = cursor_uint(&program, 2);
  if (version >= 5) cursor_take(&program, 2);
  Cursor header = cursor_over(cursor_take(&program, cursor_uint(&program, table->offset_size)));
  table->instruction_size = cursor_uint(&header, 1);
  cursor_take(&header, version >= 4 ? 2 : 1);
  table->line_base = (int8_t)cursor_uint(&header, 1);
  table->line_range = cursor_uint(&header, 1);
  table->opcode_base = cursor_uint(&header, 1);
  table->operand_counts = cursor_take(&header, table->opcode_base - 1);
  if (header.failed || !table->line_range || version < 2 || version > 5) {
    table->debug->main.is_damaged |= table->debug->main.lines != NULL;
    return (Cursor){0};
  }
  for (unsigned opcode = table->opcode_base; opcode <= UINT8_MAX; opcode++) {
    unsigned number = opcode - table->opcode_base;
    table->steps[opcode].address = number / table->line_range * table->instruction_size;
    table->steps[opcode].line = (int16_t)(table->line_base + (int)(number % table->line_range));
  }
  if (version >= 5) {
    read_entries(table, &header, table->directories);
    read_entries(table, &header, table->files);
  } else {
    read_old_entries(&header, table->directories, false);
    read_old_entries(&header, table->files, true);
  }
  return program;
}

static Row start_of_sequence(Cursor program) { return (Row){program, .file = 1, .line = 1}; }

static void advance(const LineTable *table, Row *row, uint64_t instructions) {
  row->address += instructions * table->instruction_size;
}

/* Runs the program up to its next row. */
__attribute__((always_inline)) static inline bool next_row(const LineTable *table, Row *row) {
  if (row->ends_sequence) *row = start_of_sequence(row->program);
  Cursor *program = &row->program;
  while (program->left) {
    unsigned opcode = cursor_uint(program, 1);
    if (opcode >= table->opcode_base) {
      row->address += table->steps[opcode].address;
      row->line += table->steps[opcode].line;
      return true;
    }
    switch (opcode) {
      case 0: {
        Cursor extended = cursor_over(cursor_take(program, cursor_uleb(program)));
        uint64_t kind = cursor_uint(&extended, 1);
        if (kind == DW_LNE_set_address) row->address = cursor_uint(&extended, extended.left);
        row->ends_sequence = kind == DW_LNE_end_sequence;
        if (row->ends_sequence) return true;
        break;
      }
      case DW_LNS_copy: return true;
      case DW_LNS_advance_pc: advance(table, row, cursor_uleb(program)); break;
      case DW_LNS_advance_line: row->line += cursor_sleb(program); break;
      case DW_LNS_set_file: row->file = cursor_uleb(program); break;
      case DW_LNS_set_column: row->column = cursor_uleb(program); break;
      case DW_LNS_negate_stmt: break;
      case DW_LNS_const_add_pc: row->address += table->steps[UINT8_MAX].address; break;
      case DW_LNS_fixed_advance_pc: row->address += cursor_uint(program, 2); break;
      default:
        for (uint64_t n = bytes_uint(table->operand_counts, opcode - 1, 1); n; n--)
          cursor_uleb(program);
    }
  }
  return false;
}

static void place_checkpoints(LineTable *table, Cursor program) {
  Row row = start_of_sequence(program);
  while (next_row(table, &row)) {
    Checkpoint checkpoint = {{row.address, row.address}, row};
    bool is_kept = row.address >= table->debug->code.start;
    for (unsigned rows = 0; !row.ends_sequence && next_row(table, &row); rows++) {
      bool has_moved = row.address != checkpoint.range.end;
      checkpoint.range.end = row.address;
      if (!row.ends_sequence && (rows < ROWS_PER_CHECKPOINT || !has_moved)) continue;
      if (is_kept && module_debug_is_code(table->debug, checkpoint.range))
        g_array_append_val(table->checkpoints, checkpoint);
      checkpoint = (Checkpoint){{row.address, row.address}, row};
      rows = 0;
    }
  }
  ranges_sort(table->checkpoints);
}

static LineTable *table_of(Unit *unit) {
  if (unit->lines) return unit->lines;
  LineTable *table = unit->lines = g_new0(LineTable, 1);
  table->debug = unit->skeleton.debug;
  table->directories = g_array_new(FALSE, FALSE, sizeof(FileEntry));
  table->files = g_array_new(FALSE, FALSE, sizeof(FileEntry));
  table->checkpoints = g_array_new(FALSE, FALSE, sizeof(Checkpoint));
  uint64_t offset = die_number(&unit->skeleton, DW_AT_stmt_list, UINT64_MAX);
  if (offset != UINT64_MAX) place_checkpoints(table, read_header(table, offset));
  return table;
}

void line_table_destroy(LineTable *table) {
  g_array_unref(table->directories);
  g_array_unref(table->files);
  g_array_unref(table->checkpoints);
  g_free(table);
}

const char *unit_file_name(Unit *unit, uint64_t number) {
  LineTable *table = table_of(unit);
  if (number >= table->files->len) return NULL;
  const FileEntry *file = &g_array_index(table->files, FileEntry, number);
  /* Directory 0 is where the compiler ran. */
  if (!file->name || g_path_is_absolute(file->name) || file->directory == 0 ||
      file->directory >= table->directories->len)
    return file->name;
  const char *directory = g_array_index(table->directories, FileEntry, file->directory).name;
  g_autofree char *path = g_build_filename(directory ? directory : "", file->name, NULL);
  return module_debug_intern(table->debug, path);
}

Bytes unit_file_md5(Unit *unit, const char *path) {
  const GArray *files = table_of(unit)->files;
  for (guint i = 0; i < files->len; i++) {
    const uint8_t *md5 = g_array_index(files, FileEntry, i).md5;
    if (md5 && g_strcmp0(unit_file_name(unit, i), path) == 0) return bytes_of(md5, MD5_SIZE);
  }
  return (Bytes){0};
}

void unit_visit_rows(Unit *unit, Range code, const char *path, RowVisitor visit, void *data) {
  LineTable *table = table_of(unit);
  g_autofree bool *is_wanted = g_new(bool, table->files->len);
  for (guint i = 0; i < table->files->len; i++)
    is_wanted[i] = g_strcmp0(unit_file_name(unit, i), path) == 0;
  FOR_EACH_ELEMENT (const Checkpoint, checkpoint, table->checkpoints) {
    uint64_t end = MIN(checkpoint->range.end, code.end);
    if (checkpoint->range.end <= code.start) continue;
    for (Row row = checkpoint->first; !row.ends_sequence && row.address < end;) {
      if (row.address >= code.start && row.file < table->files->len && is_wanted[row.file])
        visit(row.line, row.column, data);
      if (!next_row(table, &row)) break;
    }
  }
}

void unit_locate(Unit *unit, uint64_t file_address, SourceFrame *frame) {
  LineTable *table = table_of(unit);
  const Checkpoint *checkpoint = ranges_find(table->checkpoints, file_address);
  if (!checkpoint) return;
  /* Of several rows for one address, all but the last describe code of no length. */
  Row found = checkpoint->first;
  for (Row row = found; next_row(table, &row) && !row.ends_sequence && row.address <= file_address;)
    found = row;
  frame->file = unit_file_name(unit, found.file);
  frame->unit = unit;
  frame->line = found.line;
  frame->column = found.column;
}

/* Compilers start a new row after the prologue. */
uint64_t unit_prologue_end(Unit *unit, uint64_t entry) {
  LineTable *table = table_of(unit);
  const Checkpoint *checkpoint = ranges_find(table->checkpoints, entry);
  if (!checkpoint) return entry;
  Row row = checkpoint->first;
  while (row.address <= entry && !row.ends_sequence && next_row(table, &row)) continue;
  return row.address;
}

bool unit_line_is_passed(Unit *unit, uint64_t entry, uint64_t file_address, unsigned line) {
  LineTable *table = table_of(unit);
  const Checkpoint *checkpoint = ranges_find(table->checkpoints, entry);
  if (!checkpoint) return false;
  for (Row row = checkpoint->first;
       next_row(table, &row) && !row.ends_sequence && row.address < file_address;)
    if (row.address >= entry && row.line == line) return true;
  return false;
}
