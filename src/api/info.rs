//! The one writer for every `clGet*Info`.

use opencl_sys::*;
use smallvec::SmallVec;

use super::handle::{Handle, Object, call};
use super::pointers::Out;
use crate::runtime::{Error, Result};

/// A value as C lays it out.
pub trait Plain {
    fn append_to(&self, bytes: &mut Bytes);
}

type Bytes = SmallVec<[u8; 32]>;

macro_rules! plain {
    ($($type:ty),+) => {$(
        impl Plain for $type {
            fn append_to(&self, bytes: &mut Bytes) {
                bytes.extend_from_slice(&self.to_ne_bytes());
            }
        }
    )+};
}

plain!(u8, i32, u32, u64, usize, isize);

/// A `cl_bool`.
impl Plain for bool {
    fn append_to(&self, bytes: &mut Bytes) {
        cl_bool::from(*self).append_to(bytes);
    }
}

impl<T: Object> Plain for Handle<T> {
    fn append_to(&self, bytes: &mut Bytes) {
        self.value().append_to(bytes);
    }
}

/// A `cl_name_version`.
pub struct Named<'a>(pub &'a str, pub [u32; 3]);

impl Plain for Named<'_> {
    fn append_to(&self, bytes: &mut Bytes) {
        let Self(name, [major, minor, patch]) = *self;
        make_version(major, minor, patch).append_to(bytes);
        bytes.extend(name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE));
    }
}

pub struct Answer(Bytes);

impl Answer {
    /// Name the type where the value does not fix it: `Answer::of::<cl_uint>(3)`.
    pub fn of<T: Plain>(value: T) -> Self {
        Self::list([value])
    }

    pub fn list<T: Plain>(values: impl IntoIterator<Item = T>) -> Self {
        let mut bytes = Bytes::new();
        values.into_iter().for_each(|value| value.append_to(&mut bytes));
        Self(bytes)
    }

    pub fn bytes(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        let mut answer = Self::bytes(text.as_ref());
        answer.0.push(0);
        answer
    }

    pub fn references(object: &impl Object) -> Self {
        Self::of(object.header().references())
    }
}

/// The last three parameters of a query: the room, the value and its size.
#[derive(Clone, Copy)]
pub struct Reply(pub usize, pub Out<u8>, pub Out<usize>);

impl Reply {
    /// Runs a query's entry point.
    pub fn answer<T: Object>(
        self,
        subject: Handle<T>,
        query: impl FnOnce(&std::sync::Arc<T>) -> Result<Answer>,
    ) -> cl_int {
        call(subject, |object| self.send(&query(object)?))
    }

    pub fn send(self, Answer(bytes): &Answer) -> Result<()> {
        self.announce(bytes.len())?;
        self.1.set_bytes(bytes);
        Ok(())
    }

    /// Checks the room for an answer of `size` bytes, and reports that size.
    pub fn announce(self, size: usize) -> Result<()> {
        let Self(room, value, size_out) = self;
        ensure!(
            value.is_null() || room >= size,
            CL_INVALID_VALUE,
            "the answer takes {size} bytes, and there is room for {room}"
        );
        size_out.set(size);
        Ok(())
    }
}

pub fn unknown(name: cl_uint) -> Error {
    error!(CL_INVALID_VALUE, "{name:#x} is not a query that this object answers")
}
