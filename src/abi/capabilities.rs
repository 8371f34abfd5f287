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
    cuda_extension("cl_khr_device_uuid"),
    cuda_extension("cl_khr_pci_bus_info"),
    cuda_extension("cl_nv_compiler_options"),
    cuda_extension("cl_nv_device_attribute_query"),
    cuda_extension("cl_nv_pragma_unroll"),
    feature("__opencl_c_int64"),
    feature("__opencl_c_fp64"),
    feature("__opencl_c_images"),
    feature("__opencl_c_3d_image_writes"),
];

pub fn of(target: Target) -> impl Iterator<Item = &'static Capability> {
    TABLE.iter().filter(move |row| !row.cuda_only || target != Target::Host)
}

pub fn has(target: Target, name: &str) -> bool {
    of(target).any(|row| row.name == name)
}
