// The device's half of printf: it appends one record, as src/abi/printf.rs describes, to the buffer.

#define ITEM_HEADER_BYTES 8
#define TAG_POINTER (0 | 8 << 8)
#define TAG_STRING (2 | 1 << 8)
#define CLASS_STRING 2

static ulong padded(ulong bytes) { return (bytes + 7) & ~7ul; }

// Writes an item at `out`, unless that is null, and returns its size.
static ulong put_item(global char *out, uint tag, const char *data, ulong bytes) {
  if (out) {
    *(global ulong *)out = tag | bytes << 32;
#pragma nounroll
    for (ulong i = 0; i < bytes; i++)
      out[ITEM_HEADER_BYTES + i] = data[i];
  }
  return ITEM_HEADER_BYTES + padded(bytes);
}

static ulong put_string(global char *out, const char *text) {
  ulong length = 0;
  while (text && text[length])
    length++;
  return put_item(out, TAG_STRING, text, length);
}

// Advances past the next conversion that takes an argument, and returns its letter.
static char next_conversion(const char **format) {
  bool inside = false;
  for (char c; (c = **format);) {
    ++*format;
    bool letter = (c | 32) >= 'a' && (c | 32) <= 'z';
    if (c == '%')
      inside = !inside;
    else if (inside && letter && c != 'v' && c != 'h' && c != 'l')
      return c;
  }
  return 0;
}

// Writes the items of a record at `out`, unless that is null, and returns their size.
static __attribute__((noinline)) ulong put_items(global char *out, const char *format,
                                                 const char *arguments, const char *end) {
  ulong size = put_string(out, format);
  while (arguments < end) {
    uint tag = ((const uint *)arguments)[0], bytes = ((const uint *)arguments)[1];
    const char *data = arguments + ITEM_HEADER_BYTES;
    global char *at = out ? out + size : out;
    bool is_pointer = (tag & 0xFF) == CLASS_STRING;
    if (next_conversion(&format) == 's' && is_pointer)
      size += put_string(at, *(const char *const *)data);
    else
      size += put_item(at, is_pointer ? TAG_POINTER : tag, data, bytes);
    arguments = data + padded(bytes);
  }
  return size;
}

// `arguments` are items, in which each pointer is 8 bytes with the class of a string.
int __vg_printf(global ulong *header, const char *format, const char *arguments, uint bytes) {
  ulong size = sizeof(ulong) + put_items(0, format, arguments, arguments + bytes);
  ulong start = atom_add(&header[0], size), capacity = header[1];
  global ulong *record = header + 2 + start / sizeof(ulong);
  if (start + size > capacity) {
    if (start < capacity)
      *record = 0;
    return -1;
  }
  *record = size;
  put_items((global char *)(record + 1), format, arguments, arguments + bytes);
  return 0;
}
