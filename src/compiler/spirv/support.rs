//! The SPIR-V capabilities and extensions that a device takes. They follow from its OpenCL ones.

use std::ffi::CStr;

use rspirv::spirv::Capability::{self, *};

use crate::abi::{Target, capabilities};

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

/// The OpenCL extension or feature that is needed, if any, and what it brings.
type Row = (Option<&'static str>, &'static [Capability], &'static [&'static CStr]);

const TABLE: &[Row] = &[
    (
        None,
        &[
            Addresses,
            Float16Buffer,
            Int8,
            Int16,
            Int64,
            Kernel,
            Linkage,
            UniformDecoration,
            Vector16,
        ],
        &[c"SPV_KHR_linkonce_odr", c"SPV_KHR_no_integer_wrap_decoration"],
    ),
    (
        Some("__opencl_c_images"),
        &[ImageBasic, Image1D, ImageBuffer, LiteralSampler, Sampled1D, SampledBuffer],
        &[],
    ),
    (Some("__opencl_c_read_write_images"), &[ImageReadWrite], &[]),
    (Some("__opencl_c_generic_address_space"), &[GenericPointer], &[]),
    (Some("cl_khr_fp16"), &[Float16], &[]),
    (Some("cl_khr_fp64"), &[Float64], &[]),
    (Some("cl_khr_int64_base_atomics"), &[Int64Atomics], &[]),
    (Some("cl_khr_subgroups"), &[Groups, SubgroupDispatch], &[]),
    (Some("cl_khr_subgroup_non_uniform_vote"), &[GroupNonUniform, GroupNonUniformVote], &[]),
    (Some("cl_khr_subgroup_ballot"), &[GroupNonUniformBallot], &[]),
    (Some("cl_khr_subgroup_non_uniform_arithmetic"), &[GroupNonUniformArithmetic], &[]),
    (Some("cl_khr_subgroup_clustered_reduce"), &[GroupNonUniformClustered], &[]),
    (Some("cl_khr_subgroup_shuffle"), &[GroupNonUniformShuffle], &[]),
    (Some("cl_khr_subgroup_shuffle_relative"), &[GroupNonUniformShuffleRelative], &[]),
    (Some("cl_khr_subgroup_rotate"), &[GroupNonUniformRotateKHR], &[c"SPV_KHR_subgroup_rotate"]),
    (Some("cl_khr_expect_assume"), &[ExpectAssumeKHR], &[c"SPV_KHR_expect_assume"]),
    (Some("cl_khr_extended_bit_ops"), &[BitInstructions], &[c"SPV_KHR_bit_instructions"]),
    (Some("cl_khr_kernel_clock"), &[ShaderClockKHR], &[c"SPV_KHR_shader_clock"]),
    (
        Some("cl_khr_integer_dot_product"),
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
        &[c"SPV_KHR_integer_dot_product"],
    ),
    (
        Some("cl_ext_float_atomics"),
        &[
            AtomicFloat16AddEXT,
            AtomicFloat32AddEXT,
            AtomicFloat64AddEXT,
            AtomicFloat16MinMaxEXT,
            AtomicFloat32MinMaxEXT,
            AtomicFloat64MinMaxEXT,
        ],
        &[
            c"SPV_EXT_shader_atomic_float16_add",
            c"SPV_EXT_shader_atomic_float_add",
            c"SPV_EXT_shader_atomic_float_min_max",
        ],
    ),
];

fn rows(target: Target) -> impl Iterator<Item = &'static Row> {
    TABLE.iter().filter(move |row| row.0.is_none_or(|name| capabilities::has(target, name)))
}

pub fn capabilities(target: Target) -> impl Iterator<Item = u32> {
    rows(target).flat_map(|row| row.1).map(|&capability| capability as u32)
}

pub fn extensions(target: Target) -> impl Iterator<Item = &'static CStr> {
    rows(target).flat_map(|row| row.2).copied()
}
