//! Walks a module, and sends each instruction to the code for its kind.

use std::collections::HashMap;

use rspirv::spirv::{AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Op};

use super::reader::{self, Instruction};
use super::translator::{Translator, Value};
use super::types::Type;
use super::{INSTRUCTION_SETS, Result, capabilities, extended, extensions};

impl<'m> Translator<'m> {
    pub fn run(&mut self) -> Result<()> {
        let binary = self.binary;
        let mut modes: HashMap<u32, Vec<Instruction>> = HashMap::new();
        for &instruction in &binary.instructions {
            self.this = instruction;
            if let (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, ..]) =
                (instruction.op, instruction.operands)
            {
                // Kernels share functions, so one that forbids contraction does it for all.
                self.may_contract &= mode != ExecutionMode::ContractionOff as u32;
                modes.entry(function).or_default().push(instruction);
            }
            self.translate()?;
        }
        for entry_point in binary.all(Op::EntryPoint) {
            self.this = entry_point;
            self.kernel(modes.get(&entry_point.word(1)?).map_or(&[], Vec::as_slice))?;
        }
        Ok(())
    }

    fn translate(&mut self) -> Result<()> {
        use Op::*;
        let (this, in_function) = (self.this, self.body.is_some());
        let value = match this.op {
            // The reader has taken what it needs of the annotations, and the rest are hints.
            Nop | Source | SourceContinued | SourceExtension | String | Line | NoLine | Name
            | MemberName | ModuleProcessed | Decorate | DecorateId | DecorateString
            | MemberDecorate | MemberDecorateString | DecorationGroup | GroupDecorate
            | GroupMemberDecorate | ExecutionMode | ExecutionModeId | FunctionParameter
            | SelectionMerge | LifetimeStart | LifetimeStop => return Ok(()),
            Capability | Extension | ExtInstImport | MemoryModel => return self.check_support(),
            EntryPoint => return self.note_entry_point(),
            Function => return self.start_function(),
            FunctionEnd => return self.end_function(),
            Label => return self.label(),
            Undef => Value::new(&self.result_type()?, "undef"),
            ExtInst => self.extended()?,
            _ if in_function => return self.translate_in_block(),
            op if op.is_type() || op == TypeForwardPointer => return self.declare_type(),
            Variable if !self.binary.has(this.result, Decoration::BuiltIn) => {
                self.global_variable()?
            }
            Variable | ConstantSampler => {
                self.per_function.insert(this.result, this);
                return Ok(());
            }
            op if op.is_constant() => self.declare_constant()?,
            _ => return Err("it is not supported outside a function".into()),
        };
        self.values.insert(this.result, value);
        Ok(())
    }

    fn translate_in_block(&mut self) -> Result<()> {
        use Op::*;
        let this = self.this;
        self.body()?.block.ok_or("it is outside a block")?;
        let value = match this.op {
            Return | ReturnValue | Branch | BranchConditional | Switch | Unreachable => {
                return self.terminator();
            }
            LoopMerge => return self.loop_hint(),
            Phi => self.phi(),
            FunctionCall => self.call(),
            Variable => self.private_variable(),
            Load | Store => self.load_or_store(),
            CopyMemory | CopyMemorySized => self.copy_memory(),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                self.access_chain()
            }
            PtrDiff => self.pointer_difference(),
            SizeOf => self.size_of_pointee(),
            GenericCastToPtrExplicit => self.checked_cast(),
            GenericPtrMemSemantics => self.pointer_semantics(),
            CopyObject => self.operand(0),
            ExpectKHR if self.result_type()?.lanes() > 1 => self.operand(0),
            ExpectKHR => {
                self.intrinsic("expect", &self.result_type()?, &self.operands::<2>()?.each_ref())
            }
            AssumeTrueKHR => self.intrinsic("assume", &Type::Void, &[&self.operand(0)?]),
            CompositeConstruct | CompositeExtract | CompositeInsert | VectorExtractDynamic
            | VectorInsertDynamic | VectorShuffle | CopyLogical => self.composite(),
            ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF | FConvert | SConvert
            | UConvert | SatConvertSToU | SatConvertUToS | ConvertPtrToU | ConvertUToPtr
            | PtrCastToGeneric | GenericCastToPtr | Bitcast => self.convert(),
            SampledImage
            | Image
            | ImageRead
            | ImageWrite
            | ImageSampleExplicitLod
            | ImageQueryFormat
            | ImageQueryOrder
            | ImageQuerySize
            | ImageQuerySizeLod => self.image(),
            ControlBarrier => self.control_barrier(),
            MemoryBarrier => self.memory_barrier(),
            _ => {
                let kinds = [Self::arithmetic, Self::atomic, Self::collective];
                let found = kinds.into_iter().find_map(|kind| kind(self).transpose());
                found.unwrap_or_else(|| Err("it is not supported".into()))
            }
        }?;
        if this.result != 0 {
            let declared = self.result_type()?;
            if value.ty.to_string() != declared.to_string() {
                return Err(format!("its result has the type {}, not {declared}", value.ty));
            }
            let ty =
                if matches!(declared, Type::SampledImage) { value.ty.clone() } else { declared };
            self.values.insert(this.result, Value { ty, ..value });
        }
        Ok(())
    }

    fn check_support(&self) -> Result<()> {
        let (this, target) = (self.this, self.request.target);
        let (supported, what) = match this.op {
            Op::Capability => {
                let capability = this.choice(0, Capability::from_u32)?;
                (capabilities(target).any(|it| it == capability as u32), format!("{capability:?}"))
            }
            Op::MemoryModel => {
                let models = (
                    this.choice(0, AddressingModel::from_u32)?,
                    this.choice(1, MemoryModel::from_u32)?,
                );
                let supported = models == (AddressingModel::Physical64, MemoryModel::OpenCL);
                (supported, format!("{:?} {:?}", models.0, models.1))
            }
            op => {
                let name = reader::string(this.operands)?.0;
                let is_it = |known: &std::ffi::CStr| known.to_bytes() == name.as_bytes();
                let supported = match op {
                    Op::Extension => {
                        extensions(target).any(is_it) || name == "SPV_KHR_non_semantic_info"
                    }
                    _ => {
                        INSTRUCTION_SETS.iter().copied().any(is_it)
                            || extended::is_description(&name)
                    }
                };
                (supported, name)
            }
        };
        if supported { Ok(()) } else { Err(format!("{what} is not supported")) }
    }
}
