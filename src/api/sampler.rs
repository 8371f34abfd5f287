//! Samplers.

use super::prelude::*;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    status: Out<cl_int>,
) -> Handle<Sampler> {
    create(context, status, |context| {
        Sampler::new(context.clone(), normalized, addressing, filter, Vec::new()).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
    status: Out<cl_int>,
) -> Handle<Sampler> {
    create(context, status, |context| {
        let properties = properties.properties();
        let (mut normalized, mut addressing, mut filter) =
            (CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
        for (name, value) in pairs(&properties, CL_INVALID_VALUE)? {
            match (cl_uint::try_from(name), cl_uint::try_from(value)) {
                (Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value)) => normalized = value,
                (Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)) => addressing = value,
                (Ok(CL_SAMPLER_FILTER_MODE), Ok(value)) => filter = value,
                _ => fail!(
                    CL_INVALID_VALUE,
                    "the sampler property {name:#x} with the value {value:#x} is not supported"
                ),
            }
        }
        Sampler::new(context.clone(), normalized, addressing, filter, properties).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainSampler(sampler: Handle<Sampler>) -> cl_int {
    call(sampler, |_| sampler.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseSampler(sampler: Handle<Sampler>) -> cl_int {
    call(sampler, |_| sampler.release(|_| ()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSamplerInfo(
    sampler: Handle<Sampler>,
    name: cl_sampler_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(sampler, |sampler| {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => Answer::references(&**sampler),
            CL_SAMPLER_CONTEXT => Answer::of(Handle::of(&sampler.context)),
            CL_SAMPLER_NORMALIZED_COORDS => Answer::of(sampler.state.normalized()),
            CL_SAMPLER_ADDRESSING_MODE => Answer::of(sampler.addressing),
            CL_SAMPLER_FILTER_MODE => Answer::of(sampler.filter),
            CL_SAMPLER_PROPERTIES => Answer::list(sampler.properties.iter().copied()),
            _ => return Err(unknown(name)),
        })
    })
}
