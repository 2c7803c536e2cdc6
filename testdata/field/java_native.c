// The native half of Field.java.
static const int *volatile block;

int Java_Field_checksum(void *environment, void *type) { return block[2]; }
