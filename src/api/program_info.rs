//! Queries about programs and their builds.

use super::prelude::*;

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramInfo(
    program: Handle<Program>,
    name: cl_program_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    let reply = Reply(room, value, size);
    call(program, |program| {
        let builds = program.slots.iter().map(|&slot| program.build_of(slot));
        reply.send(&match (name, &program.origin) {
            (CL_PROGRAM_REFERENCE_COUNT, _) => Answer::references(&**program),
            (CL_PROGRAM_CONTEXT, _) => Answer::of(Handle::of(&program.context)),
            (CL_PROGRAM_NUM_DEVICES, _) => Answer::of(program.slots.len() as cl_uint),
            (CL_PROGRAM_DEVICES, _) => Answer::list(
                program.slots.iter().map(|&slot| Handle::of(&program.context.devices[slot])),
            ),
            (CL_PROGRAM_SOURCE, Origin::Source(text)) => Answer::text(text),
            (CL_PROGRAM_SOURCE, _) => Answer::text(""),
            (CL_PROGRAM_IL, Origin::Spirv { module, .. }) => Answer::bytes(module),
            (CL_PROGRAM_IL, _) => Answer::bytes(&[]),
            (CL_PROGRAM_BINARY_SIZES, _) => Answer::list(builds.map(|build| build.binary().len())),
            // The value is a list of places that the application has made room at.
            (CL_PROGRAM_BINARIES, _) => {
                reply.announce(builds.len() * size_of::<Out<u8>>())?;
                let places = value.as_input::<Out<u8>>().elements(builds.len());
                places.zip(builds).for_each(|(place, build)| place.set_bytes(build.binary()));
                return Ok(());
            }
            (CL_PROGRAM_NUM_KERNELS, _) => Answer::of(program.kernel_names()?.len()),
            (CL_PROGRAM_KERNEL_NAMES, _) => Answer::text(program.kernel_names()?.join(";")),
            (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
                Answer::of(false)
            }
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(program, |program| {
        let build = program.build_of(program.slot_of(&*device.borrow()?)?);
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => Answer::of(build.status),
            CL_PROGRAM_BUILD_OPTIONS => Answer::text(&build.options),
            CL_PROGRAM_BUILD_LOG => Answer::text(&build.log),
            CL_PROGRAM_BINARY_TYPE => Answer::of(build.binary_type()),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Answer::of(
                build
                    .executable
                    .as_ref()
                    .map_or(0, |built| built.artifact.global_variable_bytes as usize),
            ),
            _ => return Err(unknown(name)),
        })
    })
}
