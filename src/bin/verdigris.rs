//! The `verdigris` command. Its code is `src/cli`, inside the driver that lies beside this program,
//! so that the two share one copy of LLVM.

use std::error::Error;
use std::process::ExitCode;

fn main() -> ExitCode {
    run().map(ExitCode::from).unwrap_or_else(|error| {
        let cause = error.source().unwrap_or(&*error);
        eprintln!("verdigris: cannot load the driver, which must lie beside this command: {cause}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<u8, Box<dyn Error>> {
    let path = std::env::current_exe()?.with_file_name("libverdigris.so");
    // SAFETY: the library is ours, and this is the signature of `cli::verdigris_main`. The default
    // action for a closed pipe, to end quietly, runs no code.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        let driver = libloading::Library::new(&path)?;
        Ok(driver.get::<extern "C" fn() -> u8>("verdigris_main")?())
    }
}
