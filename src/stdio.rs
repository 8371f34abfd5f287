//! The C library's number formatting and standard output, which a kernel's `printf` shares with
//! the application's own.

use std::ffi::CString;

pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// Formats `number` with the flags, width and precision in `style`, such as `+08.3`. Returns `None`
/// if they and `conversion` are no C conversion for such a number.
pub fn format(style: &str, conversion: char, number: Number) -> Option<Vec<u8>> {
    let (length, conversions) = match number {
        Number::Signed(_) => ("ll", "di"),
        Number::Unsigned(_) => ("ll", "ouxX"),
        Number::Float(_) => ("", "aAeEfFgG"),
    };
    let plain = style.chars().all(|symbol| symbol.is_ascii_digit() || "-+ #.".contains(symbol));
    if !plain || !conversions.contains(conversion) {
        return None;
    }
    let format = CString::new(format!("%{style}{length}{conversion}")).ok()?;
    let print = |text: &mut [u8]| {
        let (to, size, format) = (text.as_mut_ptr().cast(), text.len(), format.as_ptr());
        // SAFETY: the format was checked to take one argument of this type, and `size` bounds it.
        unsafe {
            match number {
                Number::Signed(value) => libc::snprintf(to, size, format, value),
                Number::Unsigned(value) => libc::snprintf(to, size, format, value),
                Number::Float(value) => libc::snprintf(to, size, format, value),
            }
        }
    };
    let mut text = vec![0; usize::try_from(print(&mut [])).ok()? + 1];
    print(&mut text);
    text.pop();
    Some(text)
}

/// Writes after whatever the application has buffered on standard output, and flushes.
pub fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is the C library's stream, and `text` is readable for its length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}
