//! The application's pointers, other than handles.

use std::ffi::{CStr, c_void};

use opencl_sys::*;

use crate::backend::Address;
use crate::runtime::Result;

/// The `void *` that a callback gets back.
pub type UserData = usize;

/// Memory that the driver reads during the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

/// Memory that the driver writes during the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// Memory that a command reads or writes, or a pointer to shared virtual memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HostPointer(*mut c_void);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// What a `void *` points to, where another parameter has said so.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn value(self) -> usize {
        self.0 as usize
    }

    pub fn get(self) -> Option<T> {
        self.at(0)
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: the application vouches for the elements that its other parameters count.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn required(self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "`{name}` is null"))
    }

    /// The elements, of which a null pointer has none.
    pub fn elements(self, count: usize) -> impl Iterator<Item = T> {
        (0..count).map_while(move |index| self.at(index))
    }

    /// A list whose pointer must be null exactly if its count is 0.
    pub fn list(self, count: cl_uint, code: cl_int, name: &str) -> Result<impl Iterator<Item = T>> {
        ensure!(self.is_null() == (count == 0), code, "`{name}` and its count, {count}, disagree");
        Ok(self.elements(count as usize))
    }

    /// A list that must not be empty.
    pub fn nonempty(self, count: cl_uint, name: &str) -> Result<impl Iterator<Item = T>> {
        ensure!(!self.is_null() && count > 0, CL_INVALID_VALUE, "`{name}` is null or empty");
        Ok(self.elements(count as usize))
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// Names and values, with the 0 that ends them. A null pointer gives an empty list.
    pub fn properties(self) -> Vec<T> {
        let mut list = Vec::new();
        while let Some(name) = self.at(list.len()) {
            list.push(name);
            if name == T::default() {
                break;
            }
            list.extend(self.at(list.len()));
        }
        list
    }
}

/// The names and values of a property list. A repeated name is the error `code`.
pub fn pairs<T: Copy + PartialEq + std::fmt::LowerHex>(
    list: &[T],
    code: cl_int,
) -> Result<Vec<(T, T)>> {
    let mut pairs: Vec<(T, T)> = Vec::new();
    for &[name, value] in list.as_chunks().0 {
        ensure!(
            pairs.iter().all(|pair| pair.0 != name),
            code,
            "the property {name:#x} is given twice"
        );
        pairs.push((name, value));
    }
    Ok(pairs)
}

impl In<u8> {
    pub fn bytes(&self, size: usize) -> Option<&[u8]> {
        let usable = !self.is_null() && size <= isize::MAX as usize;
        // SAFETY: the application vouches for `size` bytes until the call returns.
        usable.then(|| unsafe { std::slice::from_raw_parts(self.0, size) })
    }

    /// The bytes before a NUL.
    pub fn terminated(&self) -> Option<&[u8]> {
        // SAFETY: the application vouches for a C string until the call returns.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes())
    }

    pub fn text(self) -> Option<String> {
        self.terminated().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// A `void *` whose contents the application has set.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// A null pointer takes nothing.
    pub fn set(self, value: T) {
        self.set_at(0, value);
    }

    pub fn set_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: the application vouches for the elements that its other parameters count.
            unsafe { self.0.add(index).write_unaligned(value) }
        }
    }

    /// The answer to a call that lists things: as many as there is room for, and how many there are.
    pub fn set_list(
        self,
        room: cl_uint,
        items: impl IntoIterator<Item = T>,
        count: Out<cl_uint>,
    ) -> Result<()> {
        ensure!(self.is_null() || room > 0, CL_INVALID_VALUE, "the list has room for no entry");
        let mut total = 0;
        for item in items {
            if total < room {
                self.set_at(total as usize, item);
            }
            total += 1;
        }
        count.set(total);
        Ok(())
    }
}

impl Out<u8> {
    pub fn set_bytes(self, bytes: &[u8]) {
        if !self.is_null() {
            // SAFETY: the caller has compared the length with the room that the application gave.
            unsafe { self.0.copy_from(bytes.as_ptr(), bytes.len()) }
        }
    }
}

impl HostPointer {
    pub fn value(self) -> usize {
        self.0 as usize
    }

    pub fn address(self) -> Option<Address> {
        // SAFETY: OpenCL makes the application keep the memory until its commands have ended.
        (!self.0.is_null()).then(|| unsafe { Address::host(self.0) })
    }

    pub fn required(self, name: &str) -> Result<Address> {
        self.address().ok_or_else(|| error!(CL_INVALID_VALUE, "`{name}` is null"))
    }
}
