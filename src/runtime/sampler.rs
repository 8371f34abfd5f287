//! Sampler objects.

use std::sync::Arc;

use opencl_sys::*;

use super::{Context, Header, Kind, Result};
use crate::abi::{self, Addressing};

#[repr(C)]
pub struct Sampler {
    pub header: Header,
    pub context: Arc<Context>,
    pub state: abi::Sampler,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    pub properties: Vec<cl_sampler_properties>,
}

impl Sampler {
    pub fn new(
        context: Arc<Context>,
        normalized: cl_bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
        properties: Vec<cl_sampler_properties>,
    ) -> Result<Arc<Self>> {
        let mode = match addressing {
            CL_ADDRESS_NONE => Addressing::None,
            CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
            CL_ADDRESS_CLAMP => Addressing::Clamp,
            CL_ADDRESS_REPEAT => Addressing::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
            _ => fail!(CL_INVALID_VALUE, "{addressing:#x} is no addressing mode"),
        };
        ensure!(
            matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
            CL_INVALID_VALUE,
            "{filter:#x} is no filter mode"
        );
        ensure!(normalized <= CL_TRUE, CL_INVALID_VALUE, "{normalized} is no truth value");
        let state = abi::Sampler::new(normalized == CL_TRUE, mode, filter == CL_FILTER_LINEAR);
        let header = Header::new(Kind::Sampler);
        Ok(Arc::new(Self { header, context, state, addressing, filter, properties }))
    }
}
