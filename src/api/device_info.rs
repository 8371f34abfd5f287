//! The answers of `clGetDeviceInfo`.

use std::ffi::CStr;

use super::info::Named;
use super::platform::{self, capabilities_of};
use super::prelude::*;
use crate::abi::capabilities::Kind::{Extension, Feature};
use crate::abi::printf;
use crate::backend::{ALIGNMENT, GpuInfo};
use crate::compiler::spirv;

const CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: cl_device_info = 0x4007;
const CL_DEVICE_PCI_DOMAIN_ID_NV: cl_device_info = 0x400A;
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

const IEEE: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
const DIRECTED_ROUNDING: cl_device_fp_config = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;

fn uint(value: usize) -> Answer {
    Answer::of(value as cl_uint)
}

fn ulong(value: usize) -> Answer {
    Answer::of(value as cl_ulong)
}

fn size(value: usize) -> Answer {
    Answer::of(value)
}

/// The bits of those extensions and features that the device has.
fn bits(device: &Device, rows: &[(&str, cl_bitfield)]) -> cl_bitfield {
    rows.iter().filter(|row| device.supports(row.0)).fold(0, |all, row| all | row.1)
}

pub fn answer(device: &Device, name: cl_device_info) -> Option<Answer> {
    let groups = [identity, execution, memory, images, language, absent];
    let general = groups.iter().find_map(|group| group(device, name));
    general.or_else(|| nvidia(device.info().gpu.as_ref()?, name))
}

fn identity(device: &Device, name: cl_device_info) -> Option<Answer> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_TYPE => Answer::of(device.device_type()),
        CL_DEVICE_NAME => Answer::text(&info.name),
        CL_DEVICE_VENDOR => Answer::text(&info.vendor),
        CL_DEVICE_VENDOR_ID => Answer::of(info.vendor_id),
        CL_DEVICE_PLATFORM => Answer::of(platform::the_platform()),
        CL_DEVICE_PROFILE => Answer::text(platform::PROFILE),
        CL_DEVICE_VERSION => Answer::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => Answer::of(platform::NUMERIC_VERSION),
        // Programs parse NVIDIA's number from the start.
        CL_DRIVER_VERSION => Answer::text(match &info.gpu {
            Some(gpu) => {
                format!("{} (Verdigris {})", gpu.driver_version, env!("CARGO_PKG_VERSION"))
            }
            None => env!("CARGO_PKG_VERSION").into(),
        }),
        // No date of Khronos's, in the form that the query requires.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Answer::text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => platform::extensions(device.target()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Answer::list(capabilities_of(device.target(), Extension))
        }
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            Answer::of(true)
        }
        CL_DEVICE_REFERENCE_COUNT => uint(1),
        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Answer> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Answer::of(info.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Answer::of(info.clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(info.max_block.len()),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::list(info.max_block),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => size(info.max_group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(SUB_GROUP_SIZE),
        CL_DEVICE_MAX_NUM_SUB_GROUPS if device.supports("cl_khr_subgroups") => {
            uint(info.max_group_size / SUB_GROUP_SIZE)
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => uint(0),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            Answer::of(device.supports("cl_khr_subgroups"))
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Answer::of(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => {
            size(info.max_parameter_bytes - limits::HIDDEN_PARAMETER_BYTES)
        }
        CL_DEVICE_EXECUTION_CAPABILITIES => Answer::of(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Answer::of(Queue::supported_properties()),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => size(if device.is_gpu() { 1000 } else { 1 }),
        CL_DEVICE_PRINTF_BUFFER_SIZE => size(printf::CAPACITY),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Answer::of(true),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => Answer::of(
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
        ),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            Answer::of(Queue::supported_properties())
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => ulong(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => Answer::of(CommandBuffer::UPDATABLE),
        _ => return None,
    })
}

fn memory(device: &Device, name: cl_device_info) -> Option<Answer> {
    let (info, gpu) = (device.info(), device.info().gpu.as_ref());
    let variables = device.supports("__opencl_c_program_scope_global_variables");
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => Answer::of(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE => Answer::of(true),
        CL_DEVICE_GLOBAL_MEM_SIZE => Answer::of(info.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => Answer::of(info.max_allocation_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Answer::of(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Answer::of(info.cache_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(if device.is_gpu() { 128 } else { 64 }),
        CL_DEVICE_LOCAL_MEM_TYPE => Answer::of(if device.is_gpu() { CL_LOCAL } else { CL_GLOBAL }),
        CL_DEVICE_LOCAL_MEM_SIZE => ulong(info.local_memory_bytes),
        CL_DEVICE_MAX_CONSTANT_ARGS => uint(limits::CONSTANT_ARGUMENTS),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => ulong(limits::CONSTANT_BYTES),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            size(if variables { limits::GLOBAL_VARIABLE_BYTES } else { 0 })
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(ALIGNMENT * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(size_of::<[cl_long; 16]>()),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => {
            Answer::of(gpu.is_some_and(|gpu| gpu.error_correction))
        }
        CL_DEVICE_HOST_UNIFIED_MEMORY => Answer::of(gpu.is_some_and(|gpu| gpu.integrated)),
        CL_DEVICE_SVM_CAPABILITIES => {
            let fine = if info.fine_grained_sharing { CL_DEVICE_SVM_FINE_GRAIN_BUFFER } else { 0 };
            Answer::of(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | fine)
        }
        // 0 stands for each type's own size.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),
        _ => return None,
    })
}

fn images(device: &Device, name: cl_device_info) -> Option<Answer> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Answer::of(true),
        CL_DEVICE_MAX_SAMPLERS => uint(limits::SAMPLERS),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => uint(limits::READ_IMAGES),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => uint(limits::WRITE_IMAGES),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            uint(if device.supports("__opencl_c_read_write_images") {
                limits::WRITE_IMAGES
            } else {
                0
            })
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH => size(info.max_image_2d[0]),
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(info.max_image_2d[1]),
        CL_DEVICE_IMAGE3D_MAX_WIDTH => size(info.max_image_3d[0]),
        CL_DEVICE_IMAGE3D_MAX_HEIGHT => size(info.max_image_3d[1]),
        CL_DEVICE_IMAGE3D_MAX_DEPTH => size(info.max_image_3d[2]),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(info.max_image_buffer_pixels),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(info.max_image_layers),
        _ => return None,
    })
}

#[allow(non_upper_case_globals)]
fn language(device: &Device, name: cl_device_info) -> Option<Answer> {
    let target = device.target();
    let has = |capability| device.supports(capability);
    let pointers = |names: &mut dyn Iterator<Item = &'static CStr>| {
        Answer::list(names.map(|name| name.as_ptr() as usize))
    };
    Some(match name {
        // Without pipes and device-side enqueue, 1.2 is the last version that is there in full.
        CL_DEVICE_OPENCL_C_VERSION => Answer::text("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Answer::of(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Answer::list(
            [[1, 0, 0], [1, 1, 0], [1, 2, 0], [3, 0, 0]].map(|version| Named("OpenCL C", version)),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => Answer::list(capabilities_of(target, Feature)),
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT if has("cl_ext_cxx_for_opencl") => {
            Answer::of(make_version(1, 0, 0))
        }
        CL_DEVICE_IL_VERSION => {
            let names: Vec<_> =
                spirv::MINOR_VERSIONS.map(|minor| format!("SPIR-V_1.{minor}")).collect();
            Answer::text(names.join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            Answer::list(spirv::MINOR_VERSIONS.map(|minor| Named("SPIR-V", [1, minor, 0])))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => {
            pointers(&mut spirv::INSTRUCTION_SETS.iter().copied())
        }
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => pointers(&mut spirv::extensions(target)),
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => Answer::list(spirv::capabilities(target)),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => uint(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            uint(if has("cl_khr_fp16") { 2 } else { 0 })
        }
        CL_DEVICE_HALF_FP_CONFIG => Answer::of(bits(device, &[("cl_khr_fp16", IEEE)])),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            Answer::of(IEEE | DIRECTED_ROUNDING | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => Answer::of(IEEE | DIRECTED_ROUNDING),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            Answer::of(has("__opencl_c_generic_address_space"))
        }
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            Answer::of(has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Answer::of(atomics(device)),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Answer::of(
            atomics(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        ),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(device, 16),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(device, 32),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(device, 64),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => Answer::of(bits(
            device,
            &[
                (
                    "__opencl_c_integer_dot_product_input_4x8bit",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR,
                ),
                (
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
                ),
            ],
        )),
        // Signed, unsigned and mixed products are one instruction. The saturating three are not.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            Answer::list([[device.is_gpu(); 3], [false; 3]].concat())
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => Answer::of(bits(
            device,
            &[
                ("__opencl_c_kernel_clock_scope_device", CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR),
                (
                    "__opencl_c_kernel_clock_scope_work_group",
                    CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR,
                ),
                (
                    "__opencl_c_kernel_clock_scope_sub_group",
                    CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
                ),
            ],
        )),
        _ => return None,
    })
}

fn atomics(device: &Device) -> cl_device_atomic_capabilities {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | bits(device, &optional)
}

/// `cl_ext_float_atomics` has a bit for each operation: from 0 in global memory, from 16 in local.
fn float_atomics(device: &Device, width: u32) -> Answer {
    let mut all: cl_bitfield = 0;
    for (space, first) in [("global", 0), ("local", 16)] {
        for (bit, operation) in (first..).zip(["load_store", "add", "min_max"]) {
            all |= bits(
                device,
                &[(&format!("__opencl_c_ext_fp{width}_{space}_atomic_{operation}"), 1 << bit)],
            );
        }
    }
    Answer::of(all)
}

/// What OpenCL 3.0 has a device answer about the optional parts that it lacks.
fn absent(_: &Device, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => Answer::of(false),
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => uint(0),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => ulong(0),
        CL_DEVICE_PARENT_DEVICE => Answer::of(Handle::<Device>::default()),
        CL_DEVICE_PARTITION_PROPERTIES => Answer::of::<cl_device_partition_property>(0),
        CL_DEVICE_PARTITION_TYPE | CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::bytes(&[]),
        CL_DEVICE_BUILT_IN_KERNELS => Answer::text(""),
        _ => return None,
    })
}

/// `cl_nv_device_attribute_query`, `cl_khr_pci_bus_info` and `cl_khr_device_uuid`.
fn nvidia(gpu: &GpuInfo, name: cl_device_info) -> Option<Answer> {
    let [domain, bus, slot, function] = gpu.pci;
    Some(match name {
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => Answer::of(gpu.compute_capability[0]),
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => Answer::of(gpu.compute_capability[1]),
        CL_DEVICE_REGISTERS_PER_BLOCK_NV => Answer::of(gpu.registers_per_block),
        CL_DEVICE_WARP_SIZE_NV => uint(SUB_GROUP_SIZE),
        CL_DEVICE_GPU_OVERLAP_NV => Answer::of(gpu.copy_engines > 0),
        CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV => Answer::of(gpu.copy_engines),
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => Answer::of(gpu.has_watchdog),
        CL_DEVICE_INTEGRATED_MEMORY_NV => Answer::of(gpu.integrated),
        CL_DEVICE_PCI_DOMAIN_ID_NV => Answer::of(domain),
        CL_DEVICE_PCI_BUS_ID_NV => Answer::of(bus),
        CL_DEVICE_PCI_SLOT_ID_NV => Answer::of(slot << 3 | function),
        CL_DEVICE_PCI_BUS_INFO_KHR => Answer::list(gpu.pci),
        CL_DEVICE_UUID_KHR => Answer::bytes(&gpu.uuid),
        CL_DRIVER_UUID_KHR => {
            let identity = format!("{} {}", platform::VERSION, gpu.driver_version);
            Answer::bytes(&blake3::hash(identity.as_bytes()).as_bytes()[..CL_UUID_SIZE_KHR])
        }
        CL_DEVICE_LUID_VALID_KHR => Answer::of(false),
        CL_DEVICE_LUID_KHR => Answer::bytes(&[0; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => uint(0),
        _ => return None,
    })
}
