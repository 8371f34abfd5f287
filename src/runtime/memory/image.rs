//! Creating images, and finding them on a device.
//!
//! The API gives a 1D array's layer as the second coordinate. Everywhere below it, layers are third.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use opencl_sys::*;

use super::region::span;
use super::store::{Backing, Store};
use super::{Memory, flags, format};
use crate::abi::{ImageKind, ImageShape};
use crate::backend::{Address, DeviceInfo, Image, Place};
use crate::runtime::{Context, Result};

const TYPES: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::D3),
];

/// A `cl_image_format` and `cl_image_desc`, not yet checked.
pub struct ImageRequest {
    pub format: cl_image_format,
    pub object_type: cl_mem_object_type,
    pub size: [usize; 3],
    pub layers: usize,
    pub pitch: [usize; 2],
    pub buffer: Option<Arc<Memory>>,
}

pub struct ImageLayout {
    pub shape: ImageShape,
    pub object_type: cl_mem_object_type,
    /// The row and slice pitch of the image's host side.
    pub pitch: [usize; 2],
    /// A 1D buffer image's view of its buffer, on each device.
    views: Box<[OnceCell<Box<dyn Image>>]>,
}

impl ImageLayout {
    pub fn kind_of(object_type: cl_mem_object_type) -> Option<ImageKind> {
        TYPES.iter().find(|row| row.0 == object_type).map(|row| row.1)
    }

    pub fn has_slices(&self) -> bool {
        self.shape.kind.has_slices()
    }
}

impl ImageRequest {
    fn shape(&self) -> Result<ImageShape> {
        let Some(kind) = ImageLayout::kind_of(self.object_type) else {
            fail!(CL_INVALID_IMAGE_DESCRIPTOR, "{:#x} is no image type", self.object_type);
        };
        let format =
            format::parse(self.format.image_channel_order, self.format.image_channel_data_type)?;
        let [width, height, depth] = self.size;
        let extent = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => [width, 1, 1],
            ImageKind::D1Array => [width, 1, self.layers],
            ImageKind::D2 => [width, height, 1],
            ImageKind::D2Array => [width, height, self.layers],
            ImageKind::D3 => [width, height, depth],
        };
        ensure!(!extent.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR, "the size {extent:?} has a 0");
        ensure!(
            self.buffer.is_none() || matches!(kind, ImageKind::D1Buffer),
            if kind == ImageKind::D2 { CL_INVALID_OPERATION } else { CL_INVALID_IMAGE_DESCRIPTOR },
            "only a 1D buffer image can be made from another object"
        );
        Ok(ImageShape { kind, format, extent })
    }

    fn host_pitch(&self, shape: ImageShape, has_host_pointer: bool) -> Result<[usize; 2]> {
        let ([width, rows, slices], pixel) = (shape.extent, shape.format.pixel_size());
        ensure!(
            has_host_pointer || self.buffer.is_some() || self.pitch == [0, 0],
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a pitch needs a host pointer"
        );
        let row = if self.pitch[0] == 0 { width * pixel } else { self.pitch[0] };

        let tight = row.saturating_mul(rows);
        let slice =
            if self.pitch[1] == 0 || !shape.kind.has_slices() { tight } else { self.pitch[1] };
        ensure!(
            row >= width * pixel
                && row.is_multiple_of(pixel)
                && slice >= tight
                && slice.is_multiple_of(row)
                && span([row, rows, slices], [row, slice]).is_some(),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the pitches {:?} do not suit {width} by {rows} pixels of {pixel} bytes",
            self.pitch
        );
        Ok([row, slice])
    }
}

fn fits(shape: ImageShape, device: &DeviceInfo) -> bool {
    let [width, height] = device.max_image_2d;
    let limit = match shape.kind {
        ImageKind::D1Buffer => [device.max_image_buffer_pixels, 1, 1],
        ImageKind::D3 => device.max_image_3d,
        _ => [width, height, device.max_image_layers],
    };
    (0..3).all(|axis| shape.extent[axis] <= limit[axis])
}

impl Memory {
    pub fn new_image(
        context: Arc<Context>,
        flags: cl_mem_flags,
        request: ImageRequest,
        host: Option<Address>,
        properties: Vec<cl_mem_properties>,
    ) -> Result<Arc<Self>> {
        let own_flags = match &request.buffer {
            Some(buffer) => flags::for_view(flags, buffer.flags)?,
            None => flags::for_new_object(flags, host.is_some())?,
        };
        let shape = request.shape()?;
        ensure!(
            context.devices.iter().any(|device| fits(shape, device.info())),
            CL_INVALID_IMAGE_SIZE,
            "the size {:?} is over the limit for this kind of image",
            shape.extent
        );
        let pitch = request.host_pitch(shape, host.is_some())?;
        let extent =
            [shape.extent[0] * shape.format.pixel_size(), shape.extent[1], shape.extent[2]];
        let packed = [extent[0], extent[0] * extent[1]];
        let size = packed[1] * extent[2];
        ensure!(
            size as u64 <= context.max_allocation(),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{size} bytes are more than one object can have"
        );
        let views = context.devices.iter().map(|_| OnceCell::new()).collect();
        let mut layout =
            ImageLayout { shape, object_type: request.object_type, pitch: packed, views };
        let memory = if shape.kind == ImageKind::D1Buffer {
            let suits = |buffer: &Arc<Self>| {
                buffer.image.is_none()
                    && buffer.size >= size
                    && Arc::ptr_eq(&buffer.context, &context)
            };
            let Some(buffer) = request.buffer.filter(suits) else {
                fail!(
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "it needs a buffer of {size} bytes in its context"
                );
            };
            ensure!(host.is_none(), CL_INVALID_HOST_PTR, "the pixels come from the buffer");
            buffer.view(own_flags, 0, size)
        } else {
            let mut backing = Backing::Own;
            if let Some(address) = host.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0) {
                backing = Backing::Host { address, pitch };
                layout.pitch = pitch;
            }
            let store = Store::new(&context, extent, Some(shape), backing);
            if let Some(address) = host.filter(|_| flags & CL_MEM_COPY_HOST_PTR != 0) {
                store.initialize(Place::Linear {
                    address,
                    row_pitch: pitch[0],
                    slice_pitch: pitch[1],
                })?;
            }
            Self::over(store, context, own_flags, layout.pitch[1] * extent[2])
        };
        Ok(Arc::new(Self { image: Some(layout), properties, ..memory }))
    }

    pub fn layout(&self) -> Result<&ImageLayout> {
        self.image.as_ref().ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the object is no image"))
    }

    /// An acquired image, as kernels use it.
    pub(in crate::runtime) fn device_image(&self, slot: usize) -> Result<&dyn Image> {
        if let Place::Image { image, .. } = self.store.place(slot) {
            return Ok(image);
        }
        let (layout, device) = (self.layout()?, &self.context.devices[slot]);
        let create = || device.backend.create_image(layout.shape, Some(self.address(slot)));
        Ok(&**layout.views[slot].get_or_try_init(create)?)
    }
}
