//! The one table of extensions and OpenCL C features. It yields the lists that devices report and
//! the macros that the compiler defines, so the two cannot disagree.

use super::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In `CL_DEVICE_EXTENSIONS`, and a macro in kernels.
    Extension,
    /// In `CL_DEVICE_OPENCL_C_FEATURES`, and a macro in OpenCL C 3.0 kernels.
    Feature,
}

#[derive(Clone, Copy, Debug)]
pub struct Capability {
    pub name: &'static str,
    pub kind: Kind,
    pub version: [u32; 3],
    cuda_only: bool,
}

const fn extension(name: &'static str) -> Capability {
    Capability { name, kind: Kind::Extension, version: [1, 0, 0], cuda_only: false }
}

const fn cuda_extension(name: &'static str) -> Capability {
    Capability { cuda_only: true, ..extension(name) }
}

const fn feature(name: &'static str) -> Capability {
    Capability { name, kind: Kind::Feature, version: [3, 0, 0], cuda_only: false }
}

const TABLE: &[Capability] = &[
    extension("cl_khr_icd"),
    extension("cl_khr_byte_addressable_store"),
    extension("cl_khr_global_int32_base_atomics"),
    extension("cl_khr_global_int32_extended_atomics"),
    extension("cl_khr_local_int32_base_atomics"),
    extension("cl_khr_local_int32_extended_atomics"),
    extension("cl_khr_int64_base_atomics"),
    extension("cl_khr_int64_extended_atomics"),
    extension("cl_khr_fp64"),
    extension("cl_khr_3d_image_writes"),
    extension("cl_khr_fp16"),
    extension("cl_khr_subgroups"),
    extension("cl_khr_subgroup_extended_types"),
    extension("cl_khr_subgroup_non_uniform_vote"),
    extension("cl_khr_subgroup_ballot"),
    extension("cl_khr_subgroup_non_uniform_arithmetic"),
    extension("cl_khr_subgroup_shuffle"),
    extension("cl_khr_subgroup_shuffle_relative"),
    extension("cl_khr_subgroup_clustered_reduce"),
    extension("cl_khr_subgroup_rotate"),
    extension("cl_khr_extended_bit_ops"),
    Capability { version: [2, 0, 0], ..extension("cl_khr_integer_dot_product") },
    extension("cl_khr_kernel_clock"),
    extension("cl_khr_expect_assume"),
    extension("cl_ext_float_atomics"),
    extension("cl_ext_cxx_for_opencl"),
    extension("cl_khr_create_command_queue"),
    extension("cl_khr_extended_versioning"),
    extension("cl_khr_suggested_local_work_size"),
    extension("cl_khr_il_program"),
    extension("cl_khr_spirv_queries"),
    extension("cl_khr_spirv_linkonce_odr"),
    extension("cl_khr_spirv_no_integer_wrap_decoration"),
    Capability { version: [1, 0, 2], ..extension("cl_ext_buffer_device_address") },
    Capability { version: [0, 9, 8], ..extension("cl_khr_command_buffer") },
    Capability { version: [0, 9, 5], ..extension("cl_khr_command_buffer_mutable_dispatch") },
    cuda_extension("cl_verdigris_cuda_sharing"),
    cuda_extension("cl_khr_device_uuid"),
    cuda_extension("cl_khr_pci_bus_info"),
    cuda_extension("cl_nv_compiler_options"),
    cuda_extension("cl_nv_device_attribute_query"),
    cuda_extension("cl_nv_pragma_unroll"),
    feature("__opencl_c_int64"),
    feature("__opencl_c_fp64"),
    feature("__opencl_c_images"),
    feature("__opencl_c_3d_image_writes"),
    feature("__opencl_c_subgroups"),
    feature("__opencl_c_work_group_collective_functions"),
    feature("__opencl_c_generic_address_space"),
    feature("__opencl_c_program_scope_global_variables"),
    feature("__opencl_c_read_write_images"),
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_device"),
    feature("__opencl_c_atomic_scope_all_devices"),
    feature("__opencl_c_integer_dot_product_input_4x8bit"),
    feature("__opencl_c_integer_dot_product_input_4x8bit_packed"),
    feature("__opencl_c_kernel_clock_scope_device"),
    feature("__opencl_c_kernel_clock_scope_work_group"),
    feature("__opencl_c_kernel_clock_scope_sub_group"),
    feature("__opencl_c_ext_fp16_global_atomic_load_store"),
    feature("__opencl_c_ext_fp16_global_atomic_add"),
    feature("__opencl_c_ext_fp16_global_atomic_min_max"),
    feature("__opencl_c_ext_fp16_local_atomic_load_store"),
    feature("__opencl_c_ext_fp16_local_atomic_add"),
    feature("__opencl_c_ext_fp16_local_atomic_min_max"),
    feature("__opencl_c_ext_fp32_global_atomic_add"),
    feature("__opencl_c_ext_fp32_global_atomic_min_max"),
    feature("__opencl_c_ext_fp32_local_atomic_add"),
    feature("__opencl_c_ext_fp32_local_atomic_min_max"),
    feature("__opencl_c_ext_fp64_global_atomic_add"),
    feature("__opencl_c_ext_fp64_global_atomic_min_max"),
    feature("__opencl_c_ext_fp64_local_atomic_add"),
    feature("__opencl_c_ext_fp64_local_atomic_min_max"),
];

pub fn of(target: Target) -> impl Iterator<Item = &'static Capability> {
    TABLE.iter().filter(move |row| !row.cuda_only || target != Target::Host)
}

pub fn has(target: Target, name: &str) -> bool {
    of(target).any(|row| row.name == name)
}
