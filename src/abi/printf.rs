//! The buffer that a kernel's `printf` calls fill. All numbers are little-endian.
//!
//! The buffer starts with a header: `u64` bytes claimed so far, and `u64` capacity, both counting
//! what follows the header. A call claims its whole record with one atomic add, so its text stays
//! whole. If the record does not fit, the call returns -1; it first stores a zero size, if its start
//! is inside the buffer, so that the reader stops there.
//!
//! A record is its `u64` size, itself included, and then items: the format, and each argument. An
//! item is a `u32` [`Tag`], a `u32` byte count, and that many bytes, padded to a multiple of 8.
//! Strings are copied, without their NUL, so a record needs no table to be read.

pub const HEADER_BYTES: usize = 16;

/// The capacity, which is `CL_DEVICE_PRINTF_BUFFER_SIZE`.
pub const CAPACITY: usize = 16 << 20;

/// What an item holds: a [`Class`] in bits 0 to 7, and the size of one element in bits 8 to 15.
/// A vector has as many elements as fit its byte count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub class: Class,
    pub element_size: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Integers, and pointers that are not printed as strings.
    Integer = 0,
    Float = 1,
    String = 2,
}

impl Tag {
    pub fn to_bits(self) -> u32 {
        self.class as u32 | u32::from(self.element_size) << 8
    }

    pub fn from_bits(bits: u32) -> Option<Self> {
        let class = *[Class::Integer, Class::Float, Class::String].get(bits as usize & 0xFF)?;
        Some(Self { class, element_size: (bits >> 8) as u8 })
    }
}
