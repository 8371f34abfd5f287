//! Variables, and the instructions that reach them through pointers.

use rspirv::spirv::{BuiltIn, Decoration, LinkageType, MemoryAccess, Op, StorageClass};

use super::translator::{Known, Translator, Value};
use super::types::{INT, SIZE, Type, address_space};
use super::{Result, list};

/// The memory operands of one pointer.
#[derive(Clone, Copy, Default)]
struct Access {
    volatile: bool,
    alignment: Option<u32>,
}

impl Access {
    /// Also returns the words that follow.
    fn read(words: &[u32]) -> (Self, &[u32]) {
        let Some((&mask, rest)) = words.split_first() else { return (Self::default(), words) };
        let mask = MemoryAccess::from_bits_truncate(mask);
        let aligned = rest.split_first().filter(|_| mask.contains(MemoryAccess::ALIGNED));
        let alignment = aligned.map(|(&bytes, _)| bytes).filter(|&bytes| bytes != 0);
        let volatile = mask.contains(MemoryAccess::VOLATILE);
        (Self { volatile, alignment }, aligned.map_or(rest, |(_, rest)| rest))
    }

    /// With none, LLVM takes the type's own.
    fn alignment(self, pointer: &Value) -> Option<u32> {
        self.alignment.or(matches!(pointer.known, Known::Unaligned).then_some(1))
    }
}

fn align(bytes: Option<u32>) -> String {
    bytes.map(|bytes| format!(", align {bytes}")).unwrap_or_default()
}

fn size_of(ty: &Type) -> Value {
    Value::new(&SIZE, format!("ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i64)"))
}

impl Translator<'_> {
    pub fn global_variable(&mut self) -> Result<Value> {
        let this = self.this;
        let (symbol, linkage) = self.symbol(this.result)?;
        let address = Value::new(&self.result_type()?, symbol);
        let ty = self.pointee(&address.ty)?;
        let storage = this.choice(0, StorageClass::from_u32)?;
        let initializer = match storage {
            _ if linkage == Some(LinkageType::Import) => "".into(),
            StorageClass::Workgroup => "undef".into(),
            _ if this.operands.len() > 1 => self.operand(1)?.text,
            _ => "zeroinitializer".into(),
        };
        let is_constant = storage == StorageClass::UniformConstant
            || storage != StorageClass::Workgroup
                && self.binary.has(this.result, Decoration::Constant);
        self.global(format!(
            "{} = {} addrspace({}) {} {ty} {initializer}{}",
            address.text,
            if linkage == Some(LinkageType::Import) {
                "external"
            } else {
                super::functions::keyword(linkage)
            },
            address_space(storage),
            if is_constant { "constant" } else { "global" },
            align(self.binary.number(this.result, Decoration::Alignment)),
        ))?;
        Ok(address)
    }

    pub fn private_variable(&mut self) -> Result<Value> {
        let (this, pointer) = (self.this, self.result_type()?);
        let alignment = align(self.binary.number(this.result, Decoration::Alignment));
        let variable =
            self.emit(&pointer, format!("alloca {}{alignment}", self.pointee(&pointer)?))?;
        if this.operands.len() > 1 {
            self.statement(format!("store {}, {variable}{alignment}", self.operand(1)?))?;
        }
        Ok(variable)
    }

    /// A private copy of a builtin variable. The optimiser drops the parts that nothing reads.
    pub fn builtin_variable(&mut self) -> Result<Value> {
        let number = self.binary.number(self.this.result, Decoration::BuiltIn);
        let which = number.and_then(BuiltIn::from_u32).ok_or("the builtin variable is unknown")?;
        let (name, returns) = work_item_function(which)?;
        let ty = self.pointee(&self.result_type()?)?;
        let value = if returns.lanes() == 3 {
            let mut parts = Vec::new();
            for dimension in 0..3 {
                let part =
                    self.builtin(name, &SIZE, &[Value::number(&INT, dimension).unsigned()?])?;
                parts.push(self.resize(&part, ty.scalar(), false)?);
            }
            self.construct(&ty, parts)?
        } else {
            let value = self.builtin(name, &returns, &[])?;
            self.resize(&value, &ty, false)?
        };
        // Early translators declare it in the constant space.
        let mut pointer = self.result_type()?;
        if let Type::Pointer { storage, .. } = &mut pointer {
            *storage = StorageClass::Input;
        }
        let variable = self.emit(&pointer, format!("alloca {ty}"))?;
        self.statement(format!("store {value}, {variable}"))?;
        Ok(variable)
    }

    pub fn load_or_store(&mut self) -> Result<Value> {
        let (this, pointer) = (self.this, self.operand(0)?);
        let is_load = this.op == Op::Load;
        let access = Access::read(this.words_from(if is_load { 1 } else { 2 })).0;
        let volatile = if access.volatile { "volatile" } else { "" };
        let place = format!("{pointer}{}", align(access.alignment(&pointer)));
        if is_load {
            let ty = self.result_type()?;
            self.emit(&ty, format!("load {volatile} {ty}, {place}"))
        } else {
            self.emit(&Type::Void, format!("store {volatile} {}, {place}", self.operand(1)?))
        }
    }

    pub fn copy_memory(&mut self) -> Result<Value> {
        let [target, source] = self.operands()?;
        let (size, masks) = match self.this.op {
            Op::CopyMemory => (size_of(&self.pointee(&target.ty)?), 2),
            _ => (self.resize(&self.operand(2)?, &SIZE, false)?, 3),
        };
        let (to, rest) = Access::read(self.this.words_from(masks));
        let from = if rest.is_empty() { to } else { Access::read(rest).0 };
        let side = |pointer: &Value, access: Access| {
            format!("{} align {} {}", pointer.ty, access.alignment.unwrap_or(1), pointer.text)
        };
        let (sides, volatile) =
            (list([side(&target, to), side(&source, from)]), to.volatile || from.volatile);
        self.emit(&Type::Void, format!("call void @llvm.memmove({sides}, {size}, i1 {volatile})"))
    }

    pub fn access_chain(&mut self) -> Result<Value> {
        let (op, base, ty) = (self.this.op, self.operand(0)?, self.result_type()?);
        let mut indices = self.operands_from(1)?;
        if matches!(op, Op::AccessChain | Op::InBoundsAccessChain) {
            indices.insert(0, Value::number(&INT, 0));
        }
        let pointee = self.pointee(&base.ty)?;
        let (mut inner, mut known) = (pointee.clone(), base.known.clone());
        for index in indices.iter_mut().skip(1) {
            let mut member = 0;
            if let Type::Struct { packed, .. } = inner {
                member = index.bits()?;
                *index = Value::number(&INT, member);
                known = if packed { Known::Unaligned } else { known };
            }
            inner = inner.member(member)?;
        }
        let flag = if matches!(op, Op::AccessChain | Op::PtrAccessChain) { "" } else { "inbounds" };
        let operands = format!("{pointee}, {base}, {}", list(&indices));
        let address = match self.body {
            Some(_) => self.emit(&ty, format!("getelementptr {flag} {operands}"))?,
            None => self.expression(&ty, format!("getelementptr {flag} ({operands})"))?,
        };
        Ok(Value { known, ..address })
    }

    pub fn pointer_difference(&mut self) -> Result<Value> {
        let [left, right] = self.operands()?;
        let size = size_of(&self.pointee(&left.ty)?);
        let (left, right) =
            (self.cast("ptrtoint", &left, &SIZE)?, self.cast("ptrtoint", &right, &SIZE)?);
        let bytes = self.binary("sub", &left, &right)?;
        let count = self.binary("sdiv", &bytes, &size)?;
        self.resize(&count, &self.result_type()?, true)
    }

    pub fn size_of_pointee(&mut self) -> Result<Value> {
        let size = size_of(&self.pointee(&self.operand(0)?.ty)?);
        self.resize(&size, &self.result_type()?, false)
    }

    /// The cast that gives null for a pointer into another address space.
    pub fn checked_cast(&mut self) -> Result<Value> {
        let symbol = match self.this.choice(1, StorageClass::from_u32)? {
            StorageClass::CrossWorkgroup => "__to_global",
            StorageClass::Workgroup => "__to_local",
            _ => "__to_private",
        };
        self.external(symbol, &self.result_type()?, &[&self.operand(0)?], "")
    }
}

/// The function that gives a builtin variable, and its type. Those of three dimensions take one.
fn work_item_function(variable: BuiltIn) -> Result<(&'static str, Type)> {
    let (each, mask) = (SIZE.times(3), INT.times(4));
    Ok(match variable {
        BuiltIn::GlobalInvocationId => ("get_global_id", each),
        BuiltIn::LocalInvocationId => ("get_local_id", each),
        BuiltIn::WorkgroupId => ("get_group_id", each),
        BuiltIn::GlobalSize => ("get_global_size", each),
        BuiltIn::WorkgroupSize => ("get_local_size", each),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", each),
        BuiltIn::NumWorkgroups => ("get_num_groups", each),
        BuiltIn::GlobalOffset => ("get_global_offset", each),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", SIZE),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", SIZE),
        BuiltIn::WorkDim => ("get_work_dim", INT),
        BuiltIn::SubgroupSize => ("get_sub_group_size", INT),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", INT),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", INT),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", INT),
        BuiltIn::SubgroupId => ("get_sub_group_id", INT),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", INT),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", mask),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", mask),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", mask),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", mask),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", mask),
        other => return Err(format!("OpenCL has no builtin variable {other:?}")),
    })
}
