//! Images as CUDA arrays. CUDA binds a sampler into each texture object, so an image makes one for
//! each sampler that kernels read it through.

use std::any::Any;
use std::ptr::null;
use std::sync::Arc;

use cudarc::driver::sys::CUaddress_mode::*;
use cudarc::driver::sys::CUarray_format::*;
use cudarc::driver::sys::*;
use parking_lot::Mutex;

use super::Gpu;
use super::driver::{Raw, failure};
use super::memory::with_pool_emptied;
use crate::abi::{Addressing, ChannelType, ImageKind, ImageShape, Sampler};
use crate::backend::{Address, Image, Result};

pub struct CudaImage {
    gpu: Arc<Gpu>,
    shape: ImageShape,
    /// `None` for a 1D buffer image.
    array: Option<Raw<CUarray>>,
    /// The array's surface object, or the buffer's address.
    storage: u64,
    textures: Mutex<Vec<(Sampler, CUtexObject)>>,
}

fn element_format(data_type: ChannelType) -> CUarray_format {
    match data_type {
        ChannelType::Snorm8 | ChannelType::Int8 => CU_AD_FORMAT_SIGNED_INT8,
        ChannelType::Snorm16 | ChannelType::Int16 => CU_AD_FORMAT_SIGNED_INT16,
        ChannelType::Int32 => CU_AD_FORMAT_SIGNED_INT32,
        ChannelType::Unorm8 | ChannelType::Uint8 => CU_AD_FORMAT_UNSIGNED_INT8,
        ChannelType::Unorm16 | ChannelType::Uint16 => CU_AD_FORMAT_UNSIGNED_INT16,
        ChannelType::Uint32 => CU_AD_FORMAT_UNSIGNED_INT32,
        ChannelType::Half => CU_AD_FORMAT_HALF,
        ChannelType::Float => CU_AD_FORMAT_FLOAT,
    }
}

impl CudaImage {
    pub fn new(gpu: &Arc<Gpu>, shape: ImageShape, buffer: Option<Address>) -> Result<Self> {
        let storage = buffer.map_or(0, |address| address.value() as u64);
        let mut image =
            Self { gpu: gpu.clone(), shape, array: None, storage, textures: Mutex::default() };
        if buffer.is_some() {
            return Ok(image);
        }
        let [width, height, depth] = shape.extent;
        let (height, depth, layering) = match shape.kind {
            ImageKind::D1 | ImageKind::D1Buffer => (0, 0, 0),
            ImageKind::D1Array => (0, depth, CUDA_ARRAY3D_LAYERED),
            ImageKind::D2 => (height, 0, 0),
            ImageKind::D2Array => (height, depth, CUDA_ARRAY3D_LAYERED),
            ImageKind::D3 => (height, depth, 0),
        };
        let descriptor = CUDA_ARRAY3D_DESCRIPTOR {
            Width: width,
            Height: height,
            Depth: depth,
            Format: element_format(shape.format.data_type),
            NumChannels: image.channels(),
            Flags: CUDA_ARRAY3D_SURFACE_LDST | layering,
        };
        let _current = gpu.enter()?;
        // SAFETY: the context is current.
        image.array = Some(Raw(with_pool_emptied(gpu, || unsafe {
            create!(cuArray3DCreate_v2(&descriptor))
        })?));
        // SAFETY: the resource is the array just made.
        image.storage = unsafe { create!(cuSurfObjectCreate(&image.resource())) }?;
        Ok(image)
    }

    pub fn array_of(image: &dyn Image) -> Result<CUarray> {
        let array = (image as &dyn Any).downcast_ref::<Self>().and_then(|image| image.array);
        array.map(|array| array.0).ok_or_else(|| failure("the image is no CUDA array"))
    }

    fn channels(&self) -> u32 {
        self.shape.format.order.components().len() as u32
    }

    fn resource(&self) -> CUDA_RESOURCE_DESC {
        // SAFETY: all zeros is a valid description, of a null array.
        let mut resource: CUDA_RESOURCE_DESC = unsafe { std::mem::zeroed() };
        match self.array {
            Some(array) => resource.res.array.hArray = array.0,
            None => {
                resource.resType = CUresourcetype::CU_RESOURCE_TYPE_LINEAR;
                resource.res.linear.devPtr = self.storage;
                resource.res.linear.format = element_format(self.shape.format.data_type);
                resource.res.linear.numChannels = self.channels();
                resource.res.linear.sizeInBytes =
                    self.shape.extent[0] * self.shape.format.pixel_size();
            }
        }
        resource
    }

    fn sampling(&self, sampler: Sampler) -> CUDA_TEXTURE_DESC {
        let is_integer = self.shape.format.data_type.is_integer();
        // SAFETY: all zeros is a valid description: nearest filtering and a zero border.
        let mut texture: CUDA_TEXTURE_DESC = unsafe { std::mem::zeroed() };
        texture.addressMode = [match sampler.addressing() {
            Addressing::None | Addressing::ClampToEdge => CU_TR_ADDRESS_MODE_CLAMP,
            Addressing::Clamp => CU_TR_ADDRESS_MODE_BORDER,
            Addressing::Repeat => CU_TR_ADDRESS_MODE_WRAP,
            Addressing::MirroredRepeat => CU_TR_ADDRESS_MODE_MIRROR,
        }; 3];
        // The hardware has 1D images as one row, which filtering must not blend with a border.
        if matches!(self.shape.kind, ImageKind::D1 | ImageKind::D1Array) {
            texture.addressMode[1] = CU_TR_ADDRESS_MODE_CLAMP;
        }
        if sampler.linear() && !is_integer {
            texture.filterMode = CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
        }
        texture.flags = if is_integer { CU_TRSF_READ_AS_INTEGER } else { 0 }
            | if sampler.normalized() { CU_TRSF_NORMALIZED_COORDINATES } else { 0 };
        texture
    }
}

impl Image for CudaImage {
    fn storage(&self) -> u64 {
        self.storage
    }

    fn texture(&self, sampler: Sampler) -> Result<u64> {
        let mut textures = self.textures.lock();
        if let Some((_, texture)) = textures.iter().find(|(known, _)| *known == sampler) {
            return Ok(*texture);
        }
        let _current = self.gpu.enter()?;
        // SAFETY: the resource lives as long as the image.
        let texture = unsafe {
            create!(cuTexObjectCreate(&self.resource(), &self.sampling(sampler), null()))
        }?;
        textures.push((sampler, texture));
        Ok(texture)
    }
}

impl Drop for CudaImage {
    fn drop(&mut self) {
        let textures = self.textures.get_mut();
        // SAFETY: the image's commands have ended, and the objects go before the array that they view.
        self.gpu.dispose(|| unsafe {
            for (_, texture) in textures {
                cuTexObjectDestroy(*texture);
            }
            let Some(array) = self.array else { return Ok(()) };
            if self.storage != 0 {
                cuSurfObjectDestroy(self.storage);
            }
            call!(cuArrayDestroy(array.0))
        });
    }
}
