//! Builds what the driver carries inside it: clang, LLVM and the builtin library.

mod kernel_lib;
mod llvm;

use std::path::PathBuf;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let llvm = llvm::Llvm::find();
    llvm.link(&out);
    kernel_lib::build(&llvm, &out);
}
