//! Creating and building programs. A build runs within its call, and then calls the callback.

use super::context::check_callback;
use super::prelude::*;

type BuildCallback = Option<extern "C" fn(Handle<Program>, UserData)>;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithSource(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<u8>>,
    lengths: In<usize>,
    status: Out<cl_int>,
) -> Handle<Program> {
    create(context, status, |context| {
        let mut source = Vec::new();
        for (index, string) in strings.nonempty(count, "strings")?.enumerate() {
            let part = match lengths.at(index) {
                None | Some(0) => string.terminated(),
                Some(length) => string.bytes(length),
            };
            let Some(part) = part else { fail!(CL_INVALID_VALUE, "string {index} is null") };
            // Programs often count the NUL in a length.
            source.extend(part.iter().take_while(|&&byte| byte != 0));
        }
        Ok(Handle::give(Program::new(context.clone(), Origin::Source(source.into()))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    module: In<u8>,
    length: usize,
    status: Out<cl_int>,
) -> Handle<Program> {
    create(context, status, |context| {
        let Some(module) = module.bytes(length) else { fail!(CL_INVALID_VALUE, "`il` is null") };
        Ok(Handle::give(Program::new(context.clone(), Origin::spirv(module)?)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    call(program, |program| program.set_constant(id, value.bytes(size)))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBinary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
    status: Out<cl_int>,
) -> Handle<Program> {
    create(context, status, |context| {
        let slot_of = |device: Handle<Device>| context.slot_of(&*device.borrow()?);
        let listed =
            devices.nonempty(count, "device_list")?.map(slot_of).collect::<Result<Vec<_>>>()?;
        ensure!(
            !lengths.is_null() && !binaries.is_null(),
            CL_INVALID_VALUE,
            "`lengths` or `binaries` is null"
        );
        let (mut units, mut outcome) = (vec![None; context.devices.len()], Ok(()));
        for (index, (binary, length)) in
            binaries.elements(listed.len()).zip(lengths.elements(listed.len())).enumerate()
        {
            let unit = match binary.bytes(length) {
                None | Some([]) => Err(error!(CL_INVALID_VALUE, "binary {index} is null or empty")),
                Some(bytes) => Program::decode(bytes),
            };
            statuses.set_at(index, unit.as_ref().err().map_or(CL_SUCCESS, |error| error.code));
            outcome = outcome.and(unit.map(|unit| units[listed[index]] = Some(unit)));
        }
        outcome.map(|()| {
            Handle::give(Program::for_slots(
                context.clone(),
                Origin::Binary(units),
                distinct(listed),
            ))
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    _names: In<u8>,
    status: Out<cl_int>,
) -> Handle<Program> {
    create(context, status, |context| {
        devices
            .nonempty(count, "device_list")?
            .try_for_each(|device| context.slot_of(&*device.borrow()?).map(drop))?;
        fail!(CL_INVALID_VALUE, "no device has built-in kernels")
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainProgram(program: Handle<Program>) -> cl_int {
    call(program, |_| program.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseProgram(program: Handle<Program>) -> cl_int {
    call(program, |_| program.release(|_| ()))
}

fn distinct(slots: Vec<usize>) -> Vec<usize> {
    let is_first = |(index, slot): &(usize, &usize)| !slots[..*index].contains(slot);
    slots.iter().enumerate().filter(is_first).map(|(_, &slot)| slot).collect()
}

/// The slots of a list of devices, where an empty list means all that `program` is for.
fn slots(program: &Program, count: cl_uint, devices: In<Handle<Device>>) -> Result<Vec<usize>> {
    let listed = devices
        .list(count, CL_INVALID_VALUE, "device_list")?
        .map(|device| program.slot_of(&*device.borrow()?));
    if count == 0 { Ok(program.slots.clone()) } else { listed.collect::<Result<_>>().map(distinct) }
}

/// Whether the compiler ran, as opposed to the call being refused.
fn has_run(outcome: &Result<()>) -> bool {
    let failures = [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE];
    outcome.as_ref().err().is_none_or(|error| failures.contains(&error.code))
}

/// Runs a build or a compile. Its callback may release the program, so that comes last of all.
fn with_callback(
    handle: Handle<Program>,
    callback: BuildCallback,
    data: UserData,
    step: impl FnOnce(&Program) -> Result<()>,
) -> cl_int {
    let mut due = None;
    let code = call(handle, |program| {
        check_callback(callback.is_some(), data)?;
        let outcome = step(program);
        due = callback.filter(|_| has_run(&outcome));
        outcome
    });
    due.into_iter().for_each(|callback| callback(handle, data));
    code
}

#[unsafe(no_mangle)]
pub extern "C" fn clBuildProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<u8>,
    callback: BuildCallback,
    data: UserData,
) -> cl_int {
    with_callback(program, callback, data, |program| {
        program.build(&slots(program, count, devices)?, &options.text().unwrap_or_default())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCompileProgram(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<u8>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    names: In<In<u8>>,
    callback: BuildCallback,
    data: UserData,
) -> cl_int {
    with_callback(program, callback, data, |program| {
        let slots = slots(program, count, devices)?;
        let names = names.list(header_count, CL_INVALID_VALUE, "header_include_names")?;
        let header = |(header, name): (Handle<Program>, In<u8>)| match (
            &header.borrow()?.origin,
            name.text(),
        ) {
            (Origin::Source(text), Some(name)) => Ok((name, text.clone())),
            (Origin::Source(_), None) => fail!(CL_INVALID_VALUE, "a header's name is null"),
            _ => fail!(CL_INVALID_OPERATION, "a header has no source"),
        };
        let headers =
            headers.list(header_count, CL_INVALID_VALUE, "input_headers")?.zip(names).map(header);
        program.compile(
            &slots,
            &options.text().unwrap_or_default(),
            &headers.collect::<Result<Vec<_>>>()?,
        )
    })
}

/// A failed link still returns its program, which has the log.
#[unsafe(no_mangle)]
pub extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<u8>,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    callback: BuildCallback,
    data: UserData,
    status: Out<cl_int>,
) -> Handle<Program> {
    let mut linked = Handle::default();
    status.set(call(context, |context| {
        check_callback(callback.is_some(), data)?;
        let slots = slots(&Program::new(context.clone(), Origin::Link), count, devices)?;
        let inputs = inputs
            .nonempty(input_count, "input_programs")?
            .map(Handle::get)
            .collect::<Result<Vec<_>>>()?;
        inputs.iter().try_for_each(|input| context.owns(&input.context, "program"))?;
        let program = Program::for_slots(context.clone(), Origin::Link, slots);
        let outcome = program.link(&inputs, &options.text().unwrap_or_default());
        if has_run(&outcome) {
            linked = Handle::give(program);
        }
        outcome
    }));
    callback.filter(|_| !linked.is_null()).into_iter().for_each(|callback| callback(linked, data));
    linked
}
