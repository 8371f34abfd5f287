//! Keeps the copying of a large struct, and the clearing of an array, as wide as their alignment.
//!
//! The code generator moves a block of 128 bytes or more in a loop, one byte at a time.

use inkwell::module::Module;

use crate::compiler::llvm::{Builder, ModuleExt, Site};

const LOOPED_BYTES: usize = 128;
const PIECE_BYTES: usize = 64;
const WIDEST_ACCESS: usize = 16;
/// A longer block stays a loop, for the sake of build time.
const MAX_ACCESSES: usize = 2048;

pub fn split(module: &Module) {
    for function in module.functions() {
        let pointers = match function.name() {
            name if name.starts_with("llvm.memset.") => 0..1,
            name if name.starts_with("llvm.memcpy.") => 0..2,
            _ => continue,
        };
        for call in function.calls() {
            let length = call.operand(2);
            let size = length.as_integer().unwrap_or(0) as usize;
            let alignments = pointers.clone().map(|index| call.call_alignment(index).unwrap_or(1));
            let width = alignments.fold(WIDEST_ACCESS, |least, bytes| least.min(bytes as usize));
            if size < LOOPED_BYTES || width == 1 || size / width > MAX_ACCESSES {
                continue;
            }
            let builder = Builder::before(call);
            for start in (0..size).step_by(PIECE_BYTES) {
                let at = |index| builder.offset(call.operand(index), start);
                let places: Vec<_> = pointers.clone().map(at).collect();
                let piece = builder.duplicate(call);
                piece.set_operand(2, length.ty().integer(PIECE_BYTES.min(size - start) as u64));
                for (index, place) in places.into_iter().enumerate() {
                    piece.set_operand(index, place);
                    piece.remove_attribute(Site::Parameter(index), "dereferenceable");
                    piece.add_attribute(Site::Parameter(index), "align", width as u64);
                }
            }
            call.erase();
        }
    }
}
